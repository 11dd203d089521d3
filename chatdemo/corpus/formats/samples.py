"""What a reader finds in a file."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from chatdemo.corpus.formats.document import Document
from chatdemo.emotions import EMOTIONS
from chatdemo.text.normalise import normalise

_CHINESE_NAMES = (
    "其他 其它 平静 中性 无 neutral none",
    "喜爱 喜欢 喜好",
    "悲伤 难过 伤心 sad",
    "厌恶 讨厌",
    "愤怒 生气 angry",
    "开心 高兴 快乐 happy",
)
_EMOTION_IDS = {
    name: i
    for i, names in enumerate(_CHINESE_NAMES)
    for name in (str(i), f"{i}.0", EMOTIONS[i], *names.split())
}


class Sample(NamedTuple):
    line: int
    turns: tuple[str, ...]
    emotions: tuple[int | None, ...] = ()  # each turn's, if the file labels any
    fits: bool | None = None  # whether the last turn is a right response, if the file says
    label: str = ""  # as written; `labels` decides whether it says that


class Dropped(NamedTuple):
    line: int
    cause: str
    by_rule: bool = False  # the format leaves it out, and nothing is wrong with the file


Found = Iterator[Sample | Dropped]
Reader = Callable[[Document], Found]


def emotion_id(document: Document, line: int, label: object) -> int | None:
    name = "" if label is None else normalise(str(label)).lower()
    if name and name not in _EMOTION_IDS:
        raise document.error(f"the emotion {label!r} is not 0 to 5, or one of {', '.join(EMOTIONS)}.", line)
    return _EMOTION_IDS.get(name)
