"""Dialogues in JSON and JSON Lines."""

import json
import re
from collections.abc import Iterator
from typing import Any

from chatdemo.corpus.formats.columns import find_columns
from chatdemo.corpus.formats.document import Document
from chatdemo.corpus.formats.samples import Found, Sample, emotion_id

_TURN_KEYS = ("messages", "conversations", "conversation", "dialog", "dialogue", "turns", "utterances")
_TEXT_KEYS = ("content", "value", "text", "utterance", "message")
_ROLE_KEYS = ("role", "from", "speaker")
_NOT_SPEAKERS = ("system", "developer", "tool", "function", "function_call", "observation")
_MAX_TURNS = 1000  # in a dialogue that names no speakers
_SPACE = re.compile(r"\s*")
_SEPARATOR = re.compile(r"\s*([,\]])\s*")
_DECODER = json.JSONDecoder(parse_constant=lambda _: None)  # pandas writes an empty cell as NaN


def dialogues(document: Document) -> Found:
    """Any run of JSON values, each a dialogue, a list of them, or an object of such lists (LCCC's splits)."""
    for line, value in _values(document):
        grouped = isinstance(value, dict) and not _is_dialogue(value)
        groups = [part for part in value.values() if isinstance(part, list)] if grouped else []
        for item in (item for group in groups or [[value]] for item in group):
            yield _sample(document, line, item)


def _values(document: Document) -> Iterator[tuple[int, Any]]:
    """With their lines. A list of dialogues is taken apart as it is read, so that it never fills memory."""
    text, line, counted = document.text, 1, 0

    def read(start: int) -> tuple[Any, int]:
        nonlocal line, counted
        line, counted = line + text.count("\n", counted, start), start
        try:
            return _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise document.error(f"the JSON is cut off or malformed ({error.msg}).", error.lineno) from error
        except (RecursionError, ValueError) as error:
            raise document.error(
                "the JSON is nested too deeply, or holds an endless number.", line
            ) from error

    def skip(start: int) -> int:
        return space.end() if (space := _SPACE.match(text, start)) else start

    position = skip(0)
    while position < len(text):
        inner = skip(position + 1)
        if text[position] == "[" and text[inner : inner + 1] in ("[", "{") and _is_dialogue(read(inner)[0]):
            position = inner
            while True:
                value, position = read(position)
                yield line, value
                if not (separator := _SEPARATOR.match(text, position)):
                    raise document.error(
                        "the JSON is cut off, or a comma is missing after this dialogue.", line
                    )
                position = separator.end()
                if separator[1] == "]":
                    break
        else:
            value, position = read(position)
            yield line, value
            position = skip(position)


def _is_dialogue(value: Any) -> bool:
    """As against a turn: `{"role": …}`, or NLPCC's `[text, label]`."""
    if isinstance(value, dict):
        return any(key.lower() in _TURN_KEYS for key in value) or _is_pair(value)
    return isinstance(value, list) and not _is_labelled(value)


def _is_pair(value: Any) -> bool:
    return isinstance(value, dict) and {"message", "reply"} <= set(find_columns(value))


def _is_labelled(value: Any) -> bool:
    return isinstance(value, list) and len(value) == 2 and isinstance(value[0], str) and type(value[1]) is int


def _sample(document: Document, line: int, item: Any) -> Sample:
    mark = None
    if isinstance(item, dict):
        fields = {key.lower(): value for key, value in item.items()}
        if not _is_dialogue(fields):
            raise document.error(
                f"expected messages, or a message and a reply, not {', '.join(fields)[:60]}.", line
            )
        mark = fields.get("label", fields.get("标签")) if _is_pair(fields) else None
        item = next((fields[key] for key in _TURN_KEYS if key in fields), [fields])
    if not isinstance(item, list):
        raise document.error(f"a dialogue must be a list of turns, not {str(item)[:40]!r}.", line)
    item = [turn for part in item for turn in (_pair(document, line, part) if _is_pair(part) else [part])]
    if len(item) > _MAX_TURNS and not (isinstance(item[0], dict) and set(_ROLE_KEYS) & set(item[0])):
        raise document.error(f"this is a list of {len(item):,} sentences, not of dialogues.", line)
    texts: list[str] = []
    emotions: list[int | None] = []
    speaker = None
    for turn in item:
        role, text, label = _turn(document, line, turn)
        if role in _NOT_SPEAKERS or (role and not text and {"tool_calls", "function_call"} & set(turn)):
            continue
        if role and role == speaker:
            texts[-1] += " " + text
        else:
            texts.append(text)
            emotions.append(emotion_id(document, line, label))
        speaker = role
    return Sample(line, tuple(texts), tuple(emotions), label="" if mark is None else str(mark))


def _pair(document: Document, line: int, fields: dict[str, Any]) -> list[Any]:
    """The turns of an object with a message and a reply, after any history that it has."""
    keys = list(fields)
    named = {column: [keys[i] for i in places] for column, places in find_columns(keys).items()}
    if sorted(named["message"]) == ["input", "instruction"]:  # Alpaca's two halves of a message
        named["message"].sort(reverse=True)
    elif twice := [side for side in ("message", "reply") if len(named[side]) > 1]:
        raise document.error(f"two fields could be the {twice[0]}. Rename or remove one.", line)
    history = fields.get("history") if isinstance(fields.get("history"), list) else []
    turns = [turn for part in history or () for turn in (part if isinstance(part, list) else [part])]
    for side in ("message", "reply"):
        if named[side] == ["context"] and isinstance(fields["context"], list):
            turns += fields["context"]
        else:
            emotion = next((fields[key] for key in named.get(f"{side}_emotion", ())), None)
            turns.append({"content": [fields[key] for key in named[side]], "emotion": emotion})
    return turns


def _turn(document: Document, line: int, turn: Any) -> tuple[str | None, str, Any]:
    """Its speaker, text and emotion label."""
    if _is_labelled(turn):
        return None, turn[0], turn[1]
    if not isinstance(turn, dict):
        return None, _text(document, line, turn, parts=False), None
    fields = {key.lower(): value for key, value in turn.items()}
    role = next((str(fields[key]).lower() for key in _ROLE_KEYS if key in fields), None)
    content = next((fields[key] for key in _TEXT_KEYS if key in fields), None if role else turn)
    return role, _text(document, line, content), fields.get("emotion")


def _text(document: Document, line: int, content: Any, parts: bool = True) -> str:
    match content:
        case None:
            return ""
        case str() | int() | float():
            return str(content)
        case list() if parts:
            return " ".join(_text(document, line, part, parts=False) for part in content)
        case {"type": _, **rest}:
            return str(rest.get("text", ""))
    raise document.error(f"a turn must be text, or have a content, not {str(content)[:40]!r}.", line)
