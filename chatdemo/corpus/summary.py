"""What `chatdemo corpus` and `chatdemo pool` do with a corpus."""

from collections.abc import Callable
from pathlib import Path
from random import Random

from chatdemo.corpus.own import MIN_PAIRS_FROM_SCRATCH, MIN_PAIRS_TO_TUNE, Kept, OwnCorpus
from chatdemo.corpus.pool_file import MAX_PAIRS, SUFFIX, PoolWriter, check_pool_name
from chatdemo.errors import InputError
from chatdemo.files import write_atomically

_SHOWN = 8


def describe(corpus: OwnCorpus, is_short: Callable[[str], bool]) -> str:
    """`is_short` says whether the generators can learn a reply."""
    rng, shown, seen, short = Random(0), list[tuple[str, str]](), 0, 0
    for item in corpus.read():
        if isinstance(item, Kept) and item.split == "train" and short < MIN_PAIRS_FROM_SCRATCH:
            short += sum(is_short(turn.text) for run in item.runs for turn in run[1:])
        for pair in item.pairs() if isinstance(item, Kept) else ():
            seen += 1
            if len(shown) < _SHOWN:
                shown.append(pair)
            elif (place := rng.randrange(seen)) < _SHOWN:
                shown[place] = pair
    lines = [
        *account(corpus),
        f"Pairs: {corpus.pairs['train']:,} to train on, {corpus.pairs['valid']:,} to validate on",
    ]
    if short < min(corpus.pairs["train"], MIN_PAIRS_FROM_SCRATCH):
        lines.append(f"Training pairs whose reply is short enough for the generators: about {short:,}")
    if corpus.labelled:
        lines.append(f"Turns with an emotion label: {corpus.labelled:,}")
    if corpus.trials:
        lines.append(f"Contexts with wrong responses of their own: {corpus.trials:,}")
    lines += ["Sample pairs:", *(f"  {message}  ->  {reply}" for message, reply in shown)]
    return "\n".join([*lines, _verdict(short)])


def account(corpus: OwnCorpus) -> list[str]:
    """What was read and dropped."""
    return [
        *(f"Read {name} as {format}" for name, format in corpus.files.items()),
        f"Dialogues: {corpus.dialogues:,}",
        *(
            f"Dropped {count:,}: {cause} (first in {corpus.first_dropped[cause]})"
            for cause, count in corpus.dropped.most_common()
        ),
    ]


def _verdict(pairs: int) -> str:
    if pairs < MIN_PAIRS_TO_TUNE:
        return f"Too small to train on: fine-tuning needs {MIN_PAIRS_TO_TUNE} pairs. Try `chatdemo pool`."
    if pairs < MIN_PAIRS_FROM_SCRATCH:
        return (
            f"Enough to fine-tune with --init. Training from scratch needs {MIN_PAIRS_FROM_SCRATCH:,} pairs."
        )
    return "Enough to fine-tune with --init, or to train from scratch."


def build_pool(corpus: OwnCorpus, path: Path) -> int:
    """Pools every usable pair, and returns their number."""
    if path.suffix != SUFFIX:
        raise InputError(f"{path} must end in {SUFFIX}.")
    check_pool_name(path)
    if corpus.exceeds(MAX_PAIRS):
        raise InputError(f"The corpus has more than {MAX_PAIRS:,} pairs, which is the limit for a pool.")
    pool = PoolWriter()
    for item in corpus.read():
        for message, reply in item.pairs() if isinstance(item, Kept) else ():
            pool.add(message, reply)
    if not len(pool):
        raise InputError("\n".join(["The corpus has no usable pair.", *account(corpus)]))
    write_atomically(path, pool.content())
    return len(pool)
