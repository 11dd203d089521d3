"""The generators' replies to real messages, by automatic measures."""

from collections.abc import Callable, Sequence
from functools import partial

from tqdm import tqdm

from chatdemo.bots.demo import Demo
from chatdemo.bots.messages import Reply
from chatdemo.evaluation.generation import per_character_perplexity
from chatdemo.evaluation.intervals import Estimate, Table, estimate
from chatdemo.evaluation.measures import bleu_estimate, variety
from chatdemo.text.tokens import segment

_WIDTHS = (1, 2, 5, 10)


def generation_table(demo: Demo, pairs: Sequence[tuple[str, str]]) -> Table:
    systems: dict[str, Callable[[str], Reply]] = {
        "topic seq2seq": demo.topic.reply,
        **{
            f"topic seq2seq, plain, beam {n}": partial(demo.topic.reply, beam_width=n, plain=True)
            for n in _WIDTHS
        },
        "EC-GAN": demo.ecgan.reply,
        "EC-GAN, plain": partial(demo.ecgan.reply, plain=True),
    }
    references = [reply for _, reply in pairs]
    table: Table = {}
    for name, system in systems.items():
        texts = [system(message).text for message, _ in tqdm(pairs, name)]
        table[name] = {
            **{f"BLEU-{n}": bleu_estimate(texts, references, n) for n in (1, 2, 3)},
            **variety([list(segment(text)) for text in texts]),
        }
    return table


def perplexity_measures(demo: Demo, pairs: Sequence[tuple[str, str]]) -> dict[str, Estimate]:
    scored = [
        (demo.topic.log_prob(message, reply), len(reply) + 1) for message, reply in tqdm(pairs, "perplexity")
    ]
    return {"perplexity": estimate(scored, per_character_perplexity)}
