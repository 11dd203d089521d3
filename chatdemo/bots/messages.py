"""Checking a visitor's message, and what every reply has in common."""

from collections.abc import Sequence
from dataclasses import dataclass

from chatdemo.errors import InputError
from chatdemo.text.normalise import normalise

MAX_CHARACTERS = 500
MAX_HISTORY = 200  # turns; older ones are ignored

CARE_NOTICE = (
    "听到你这么说，我很担心你。你不必一个人扛着，请现在就告诉一位你信任的人，或拨打心理援助热线："
    "中国大陆 12356，香港 2389 2222，台湾 1925，其他地区见 findahelpline.com。"
    "如果有紧急危险，请马上拨打当地急救电话（中国大陆 120 或 110）。"
)


@dataclass(frozen=True)
class Reply:
    text: str
    truncated: bool = False  # the model read only the end of the message
    notice: bool = False  # `text` is CARE_NOTICE, and no model answered


def read_message(message: str) -> str:
    """The normalised message, or an InputError that says what is wrong with it."""
    if not isinstance(message, str):
        raise InputError(f"A message must be text, not {type(message).__name__}.")
    if (size := len(message.strip())) > MAX_CHARACTERS:
        raise InputError(
            f"消息有 {size} 字，最多 {MAX_CHARACTERS} 字。The limit is {MAX_CHARACTERS} characters."
        )
    if not (text := normalise(message)):
        raise InputError("请先输入一句话，例如「今天好累」。The message is empty.")
    return text


def read_history(history: Sequence[str]) -> list[str]:
    """The newest turns, normalised, without empty ones."""
    if not isinstance(history, list | tuple) or not all(isinstance(turn, str) for turn in history):
        raise InputError("The history must be a list of texts, oldest first.")
    return [text for turn in history[-MAX_HISTORY:] if (text := normalise(turn.strip()[-MAX_CHARACTERS:]))]
