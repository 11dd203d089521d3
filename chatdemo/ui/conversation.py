"""One visitor's conversation with the three models."""

from dataclasses import dataclass, field
from itertools import takewhile

from chatdemo.bots.messages import MAX_HISTORY, Reply


@dataclass
class Exchange:
    """A message and its replies. A model is missing from `replies` until it answers; None if it failed."""

    message: str
    replies: dict[str, Reply | None] = field(default_factory=dict)
    requests: dict[str, object] = field(default_factory=dict)  # each model's newest; only it may answer


@dataclass
class Conversation:
    exchanges: list[Exchange] = field(default_factory=list)

    def add(self, message: str) -> None:
        self.exchanges = [*self.exchanges, Exchange(message)][-MAX_HISTORY // 2 :]

    def history(self, model: str, before: Exchange) -> list[str]:
        """The earlier turns, as `model` had them."""
        earlier = takewhile(lambda exchange: exchange is not before, self.exchanges)
        answered = ((exchange.message, exchange.replies.get(model)) for exchange in earlier)
        return [
            text
            for message, reply in answered
            if reply and not reply.notice
            for text in (message, reply.text)
        ]

    def latest(self, model: str) -> Reply | None:
        """The model's own reply to the newest message, if it gave one."""
        reply = self.exchanges[-1].replies.get(model) if self.exchanges else None
        return reply if reply and not reply.notice else None
