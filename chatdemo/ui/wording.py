"""Everything that the page says, in Chinese and English. The text is in wording.toml."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

LANGUAGES = ("zh", "en")
_WORDING = tomllib.loads(Path(__file__).with_name("wording.toml").read_text(encoding="utf-8"))


@dataclass(frozen=True)
class Say:
    language: str = LANGUAGES[0]

    def __call__(self, key: str, **values: object) -> str:
        section, name = key.split(".")
        return _WORDING[section][name][LANGUAGES.index(self.language)].format(**values)

    def term(self, english: str) -> str:
        """A name from a report or a table. One that has no translation stays English."""
        return _WORDING["terms"].get(english, english) if self.language == "zh" else english
