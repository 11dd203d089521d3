"""The generators' replies to real messages, by automatic measures."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from tqdm import tqdm

from chatdemo.bots.demo import Demo
from chatdemo.bots.messages import Reply
from chatdemo.evaluation.generation import commonest_share, distinct, penalised_bleu, word_entropy
from chatdemo.evaluation.intervals import Estimate, Table, estimate
from chatdemo.text.stock import is_generic
from chatdemo.text.tokens import segment

_SLOW_RESAMPLES = 100  # BLEU takes a while


class _Answer(NamedTuple):
    text: str
    words: list[str]
    reference: str


def _bleu(order: int, answers: list[_Answer]) -> float:
    return penalised_bleu(
        [answer.text for answer in answers], [answer.reference for answer in answers], order
    )


def _measures(answers: Sequence[_Answer]) -> dict[str, Estimate]:
    words = [answer.words for answer in answers]
    return {
        **{f"BLEU-{n}": estimate(answers, partial(_bleu, n), _SLOW_RESAMPLES) for n in (1, 2, 3)},
        "word entropy": estimate(words, word_entropy),
        **{f"Dist-{n}": estimate(words, partial(distinct, n=n)) for n in (1, 2)},
        "generic": estimate([is_generic(answer.text, answer.words) for answer in answers]),
        "ten commonest": estimate([answer.text for answer in answers], commonest_share),
    }


def generation_table(demo: Demo, pairs: Sequence[tuple[str, str]]) -> Table:
    systems: dict[str, Callable[[str], Reply]] = {
        "topic seq2seq": demo.topic.reply,
        **{
            f"topic seq2seq, plain, beam {n}": partial(demo.topic.reply, beam_width=n, plain=True)
            for n in (1, 2, 5, 10)
        },
        "EC-GAN": demo.ecgan.reply,
        "EC-GAN, plain": partial(demo.ecgan.reply, plain=True),
    }
    table: Table = {}
    for name, system in systems.items():
        texts = [system(message).text for message, _ in tqdm(pairs, name)]
        table[name] = _measures(
            [_Answer(text, segment(text), pair[1]) for text, pair in zip(texts, pairs, strict=True)]
        )
    return table


def perplexity_table(demo: Demo, pairs: Sequence[tuple[str, str]]) -> Table:
    """Per character of the replies, plus one for each reply's end."""

    def perplexity(items: list[tuple[float, int]]) -> float:
        return math.exp(-sum(log_prob for log_prob, _ in items) / sum(size for _, size in items))

    scored = [
        (demo.topic.log_prob(message, reply), len(reply) + 1) for message, reply in tqdm(pairs, "perplexity")
    ]
    return {"topic seq2seq": {"perplexity": estimate(scored, perplexity)}}
