import re
from string import Formatter

from chatdemo.ui import wording
from chatdemo.ui.visitors import IDLE_SECONDS, Visitors


def test_both_languages_fill_in_the_same_values():
    for section, entries in wording._WORDING.items():
        for key, texts in entries.items() if section != "terms" else ():
            chinese, english = (
                {name for _, name, _, _ in Formatter().parse(text)} - {None} for text in texts
            )
            assert chinese == english, key
            assert not re.search("[一-鿿]{5}", texts[1]), key


def test_an_idle_visitor_is_forgotten_and_an_active_one_is_not():
    now = [0]
    visitors = Visitors(lambda: now[0])
    for name in ("idle", "active"):
        visitors[name].conversation.add("你好")
    for _ in range(2):
        now[0] += 0.6 * IDLE_SECONDS
        assert visitors["active"].conversation.exchanges
    assert not visitors["idle"].conversation.exchanges
