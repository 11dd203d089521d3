"""What a visitor can set, with the defaults and limits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral

from chatdemo.bots.pools import Pool
from chatdemo.corpus.pool_file import OWN
from chatdemo.emotions import EMOTIONS
from chatdemo.errors import InputError

BEAM_WIDTH = MAX_BEAM_WIDTH = 10
POOL_SIZE, MAX_POOL_SIZE = 30, 100
AUTO = "auto"

PoolChoice = str | Pool | Sequence[str | Sequence[str]] | None  # a name, own candidates, or the default


@dataclass(frozen=True)
class Settings:
    beam_width: int = BEAM_WIDTH
    pool: PoolChoice = None
    emotion: str = AUTO
    plain: bool = False
    pool_size: int = POOL_SIZE

    def without_candidates(self) -> "Settings":
        """For a record, which should not keep a caller's own pool in memory."""
        return self if isinstance(self.pool, str | None) else replace(self, pool=OWN)


def check_count(name: str, value: int, limit: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral | float) or value not in range(1, limit + 1):
        raise InputError(f"{name} must be a whole number from 1 to {limit}, not {value!r}.")
    return int(value)


def check_emotion(emotion: str) -> str:
    if emotion not in (AUTO, *EMOTIONS):
        raise InputError(f"emotion must be one of {', '.join((AUTO, *EMOTIONS))}, not {emotion!r}.")
    return emotion
