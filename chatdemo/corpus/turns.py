"""Cleaning one turn of a user's corpus, which may be in English, and full of dates and amounts."""

import regex

from chatdemo.corpus.cleaning import CONTACT_LABEL, Cleaner, undecorated
from chatdemo.text.normalise import normalise
from chatdemo.text.safety import find_obscenity, mentions_self_harm

_MAX_CHARACTERS = 500
_CLEANER = Cleaner(chinese_only=False)
_BRACKETED = regex.compile(r"\[\p{Han}{1,4}\]|[【】]")  # [微笑] and 【我的订单】 only look like markup
_DATE = regex.compile(r"(?<!\d)([12]\d{3})-([01]?\d)-([0-3]?\d)(?!\d)")
# What only looks like a link or a contact number.
_INNOCENT = regex.compile(
    r"(?<!\s|www)\. (?=[A-Za-z])"  # Thanks. Come again
    r"|__url__"  # where the Ubuntu corpus has taken one out
    rf"|(?<![\d-]|(?i:{CONTACT_LABEL}))(?:"
    r"(?:19|20)\d\d(?:0\d|1[0-2])[0-3]\d"  # 20240308
    r"|(?:19|20)\d\d-(?:19|20)\d\d|\d{2,5}0-\d{2,5}00"  # 2019-2024, 3000-5000
    r"|\d{1,6}0000|(?:\d{1,4}-)?\d{1,9}(?= ?[元块人次米吨]|美元)"  # 1000000, 1234567元
    r")(?![\d-])"
)


def clean_turn(raw: str) -> tuple[str, str | None]:
    """The clean turn; or nothing, and the cause."""
    if len(raw) > _MAX_CHARACTERS:
        return "", f"over {_MAX_CHARACTERS} characters"
    plain = _DATE.sub(r"\1年\2月\3日", _BRACKETED.sub("", raw))
    text, fault = _CLEANER.check(plain)
    if fault in ("link", "contact number") and not (fault := _CLEANER.check(_INNOCENT.sub("、", plain))[1]):
        text = undecorated(normalise(plain))
    # The cleaner matches without spaces, and so misses English words.
    if " " in text and find_obscenity(text):
        return "", "obscenity"
    if " " in text and mentions_self_harm(text):
        return "", "self-harm"
    return text, fault
