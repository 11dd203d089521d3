"""Raw screenplays, by the six rules of Lu and Li's section 3.1."""

from collections.abc import Iterator
from typing import NamedTuple

import regex

from chatdemo.corpus.formats.document import Document
from chatdemo.corpus.formats.samples import Dropped, Found, Sample
from chatdemo.text.normalise import tidy

_MAX_CHARACTERS = 64
_BRACKETS = regex.compile(r"[（(\[【〔{](?:[^（(\[【〔{）)\]】〕}]|(?R))*[）)\]】〕}]")
_UNCLOSED = regex.compile(r"[（(\[【〔][^：:]*$")
_NUMBER = regex.compile(r"^\d+(?:-\d+[、.．\s]|[、.．])\s*")
_COUNT = r"[\d一二三四五六七八九十百零〇两]+"
_TIME = r"(?:[日夜晨昏]|白天|夜晚|晚上|早晨|早上|清晨|[上中下]午|黄昏|傍晚|深夜|凌晨)"
_GAP = r"[，、,/ 。.]"
_SCENE = regex.compile(
    rf"^[（(\[【]?(?:第{_COUNT}[幕场集]|序幕|尾声|(?:场景|场次|镜头){_COUNT}?(?:[：:、 \]】）)]|$)"
    rf"|[一二三四五六七八九十]+、[^：:]{{1,15}}$|场{_COUNT}|(?:时间|地点)[：:]"
    rf"|(?:INT|EXT)\b|[内外]景|{_TIME}(?:{_GAP}|[内外]))"
    rf"|^[^：:]*{_TIME}{_GAP}?[内外]景?[。）)\]】]?$|^[^：:]*[内外]景?{_GAP}?{_TIME}[。）)\]】]?$"
)
_QUOTES = regex.compile(r"[“”「」\"]：?")
_END = regex.compile(r"^\W*(?:全?剧终|全剧完|完|the end)\W*$", regex.I)
SPEECH = regex.compile(
    r"^(?P<speaker>[A-Za-z. ]{1,25}|\w+·\w+|[^\s：:，。！？“”\"\[{]{0,8})\s*(?:[：:]\s*)+(?P<speech>.*)"
)
_NOT_SPEAKER = regex.compile(
    r"^(?:.*(?:人物表?|角色表?|简介|梗概|大纲|旁白|字幕|画外音)|演员表?|编剧|作者|导演|剧名|片名|类型|背景|道具|音[乐效]|特写|画面|备?注)$"
)


class _Line(NamedTuple):
    number: int
    speaker: str  # empty if only a direction said who speaks
    speech: str


def dialogues(document: Document) -> Found:
    for scene in _scenes(document):
        if isinstance(scene, Dropped):
            yield scene
        elif len({line.speaker for line in scene} - {""}) > 2:
            yield Dropped(scene[0].number, "a scene with three or more speakers", by_rule=True)  # rule 5
        else:
            yield from _exchanges(scene)


def without_brackets(line: str) -> str:
    """Rule 1. The line's number goes too."""
    return _UNCLOSED.sub("", _BRACKETS.sub("", _NUMBER.sub("", line.strip()))).strip()


def is_heading(line: str) -> bool:
    words = _NUMBER.sub("", line.strip()).split()
    return _SCENE.search(" ".join(map(tidy, words))) is not None


def _scenes(document: Document) -> Iterator[list[_Line] | Dropped]:
    """Each scene's speeches. Rules 2 and 3: what stands around and between them is left out."""
    lines = [(number, line, is_heading(line)) for number, line in document.lines()]
    inside = not any(heading for _, _, heading in lines)
    scene: list[_Line] = []
    for number, line, heading in lines:
        text = tidy(without_brackets(line))
        if heading or _END.match(tidy(line)):
            if scene:
                yield scene
            scene, inside = [], heading
        elif (said := SPEECH.match(text)) and not _NOT_SPEAKER.match(said["speaker"]):
            if inside:
                scene.append(_Line(number, said["speaker"], _QUOTES.sub("", said["speech"]).strip()))
            else:
                yield Dropped(number, "a line before the first scene or after the end", by_rule=True)
        elif not said and scene and scene[-1].number == number - 1 and scene[-1].speech.endswith("，"):
            scene[-1] = _Line(number, scene[-1].speaker, scene[-1].speech + _QUOTES.sub("", text))  # wrapped
    if scene:
        yield scene


def _exchanges(scene: list[_Line]) -> Found:
    """One speaker's lines in a row are one turn; if it grows too long, the dialogue is cut there."""
    runs: list[list[_Line]] = [[]]
    for line in scene:
        run = runs[-1]
        if not 0 < len(line.speech) <= _MAX_CHARACTERS:
            yield Dropped(
                line.number, "an empty speech, or one of over 64 characters", by_rule=True
            )  # rule 4
        elif not line.speaker:
            runs.append([])  # nobody knows who answers whom
        elif not run or run[-1].speaker != line.speaker:
            run.append(line)
        elif len(speech := run[-1].speech + line.speech) <= _MAX_CHARACTERS:
            run[-1] = run[-1]._replace(speech=speech)
        else:
            runs.append([line])
    for run in filter(None, runs):
        if len(run) < 4:
            yield Dropped(run[0].number, "an exchange of fewer than four turns", by_rule=True)  # rule 6
        else:
            yield Sample(run[0].number, tuple(line.speech for line in run))
