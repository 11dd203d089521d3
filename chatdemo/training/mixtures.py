"""What the generators learn from and are validated on: the everyday set, or the user's own corpus."""

from collections.abc import Callable, Sequence
from random import Random

from chatdemo.emotions import EMOTIONS, HIDDEN, OTHER
from chatdemo.models.ecgan import register_for
from chatdemo.models.seq2seq import MAX_MESSAGE, MAX_REPLY
from chatdemo.text.vocabulary import PLAIN
from chatdemo.training.lazy import Lazy, joined, some
from chatdemo.training.pairs import Pair, blank_some
from chatdemo.training.rows import disturber, draw_everyday, load_rows
from chatdemo.training.run import Run

Draw = Callable[[Random], Sequence[Pair]]

_EPOCH, _MAX_REPEATS = 3000, 10  # a small corpus is repeated, disturbed, until an epoch is this long


def chat_pairs(run: Run, labelled: bool = False, split: str = "train") -> Lazy[Pair]:
    """The corpus's pairs whose reply is short enough to learn. Only `labelled` ones have an emotion."""
    data = run.groups("corpus", f"dialogues-{split}")
    emotions = (
        run.groups("labels", "emotions" if split == "train" else f"emotions-{split}").tokens
        if labelled
        else None
    )

    def pair(turn: int) -> Pair:
        message, reply = data.turns(turn - 1, turn + 1)
        return Pair(
            message[-MAX_MESSAGE:], reply, emotion=HIDDEN if emotions is None else int(emotions[turn])
        )

    replies = data.replies()
    return Lazy(replies[data.lengths[replies] <= MAX_REPLY] if split == "train" else replies, pair)


def _own_pairs(run: Run, labelled: bool, split: str) -> Lazy[Pair]:
    """In the registers that the bots answer in."""
    return Lazy(
        chat_pairs(run, labelled, split),
        lambda pair: pair._replace(register=register_for(pair.emotion) if labelled else PLAIN),
    )


def repeats(size: int) -> int:
    return max(1, min(_EPOCH // size, _MAX_REPEATS))


def mixture(run: Run, times: Sequence[int], chat_share: float, labelled: bool = False) -> Draw:
    """Draws epochs of everyday pairs, with `chat_share` as many of real chat so that it is not forgotten.

    With an own corpus it draws that instead, and in fine-tuning it is the everyday set that is kept in mind.
    """
    rows, disturb = load_rows(run, "train"), disturber(run.vocabulary())
    dialogues = list(run.groups("everyday", "dialogues-train").groups)
    corpus = _own_pairs(run, labelled, "train") if run.own else chat_pairs(run, labelled)

    def public(rng: Random) -> Sequence[Pair]:
        pairs = draw_everyday(rows, dialogues, times, disturb, rng)
        return joined(pairs, some(corpus, int(chat_share * len(pairs)), rng))

    def own(rng: Random) -> Sequence[Pair]:
        again = (pair for _ in range(repeats(len(corpus)) - 1) for pair in corpus)
        pairs = joined(corpus, [pair._replace(message=disturb(pair.message, rng)) for pair in again])
        if run.own and run.own.init:
            return joined(
                pairs, some(draw_everyday(rows, dialogues, times, disturb, rng), max(len(pairs), _EPOCH), rng)
            )
        return pairs

    return lambda rng: blank_some((own if run.own else public)(rng), rng)


def held_out_pairs(run: Run, split: str, labelled: bool = False) -> list[Pair]:
    """Neutral pairs; or, `labelled`, pairs in every emotion."""
    if run.own:
        return list(_own_pairs(run, labelled, split)[: run.preset.validation_size])
    return [
        Pair(message, row.replies[emotion], register_for(emotion), emotion)
        for row in load_rows(run, split)
        for emotion in (range(len(EMOTIONS)) if labelled else [OTHER])
        for message in row.messages
    ][: run.preset.validation_size]
