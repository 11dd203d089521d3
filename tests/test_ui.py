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


def test_large_pools_make_room_for_each_other_and_cost_nobody_a_conversation():
    visitors = Visitors()
    for name, characters in (("small", 100), ("large", 6_000_000), ("newest", 5_000_000)):
        visitors[name].conversation.add("你好")
        visitors.keep_pool(visitors[name], name, characters)
    assert [visitors[name].pool for name in ("small", "large", "newest")] == ["small", None, "newest"]
    assert visitors["large"].conversation.exchanges
