"""What the server remembers of each open page, in memory and for a limited time."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from cachetools import TTLCache

from chatdemo.arena.votes import Match
from chatdemo.bots.pools import Pool
from chatdemo.ui.conversation import Conversation

IDLE_SECONDS = 2 * 3600
_CAPACITY = 2000  # in units of about 100 kB; when it is reached, whoever has been idle longest is forgotten


@dataclass
class Visitor:
    session: str
    conversation: Conversation = field(default_factory=Conversation)
    pool: Pool | None = None
    pool_characters: int = 0
    match: Match | None = None  # the arena's, until it has a vote
    batch_stopped: bool = False
    lender: str = ""  # the sentence whose topic is borrowed
    tab: str = "chat"  # the one in view
    panel: str = "overview"  # the one in view under the chat

    def size(self) -> int:
        return min(1 + len(self.conversation.exchanges) // 4 + self.pool_characters // 5000, _CAPACITY)


class Visitors:
    """Not in `gr.State`: Gradio would keep 10,000 sessions, and count every API call as one of them."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._cache: TTLCache[str, Visitor] = TTLCache(_CAPACITY, IDLE_SECONDS, clock, Visitor.size)
        self._lock = threading.Lock()

    def __getitem__(self, session: str) -> Visitor:
        with self._lock:
            self._cache[session] = visitor = self._cache.get(session) or Visitor(session)
            return visitor
