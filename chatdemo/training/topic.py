"""Stages 2 and 3 of the topic seq2seq: the autoencoder, then attention and decoder with topics."""

from collections.abc import Sequence
from functools import partial
from random import Random

import torch
from torch import Tensor

from chatdemo.decoding.sampling import complete
from chatdemo.emotions import OTHER
from chatdemo.evaluation.generation import penalised_bleu, word_entropy
from chatdemo.models.autoencoder import SparseAutoencoder
from chatdemo.models.layers import device_of, pad
from chatdemo.models.seq2seq import MAX_REPLY
from chatdemo.models.topic import TopicSeq2Seq
from chatdemo.text.vocabulary import BOS, SPECIALS
from chatdemo.training.loop import fit, predict
from chatdemo.training.pairs import Pair, chat_pairs, likelihood_loss, message_length, scorer
from chatdemo.training.presets import Schedule
from chatdemo.training.rows import mixture, validation_pairs
from chatdemo.training.run import Figures, Run
from chatdemo.training.seq2seq import both_perplexities

_SPARSITY = 15.0
_NEUTRAL_ONLY = (2, 0, 0, 0, 0, 0)


def _new_model(run: Run) -> TopicSeq2Seq:
    return TopicSeq2Seq(len(run.vocabulary()), run.preset.seq2seq, run.preset.topics).to(run.device).eval()


def fit_autoencoder(run: Run, network: SparseAutoencoder, states: Tensor, schedule: Schedule) -> None:
    """Layer by layer: only the layer in training and its decoder get a gradient."""
    network.standardise_on(states)

    def loss(index: int, rows: list[int]) -> Tensor:
        return network.layer_loss(states[rows].to(run.device), index, _SPARSITY)

    for index in range(len(network.layers)):
        fit(
            run,
            network,
            schedule,
            lambda _: range(len(states)),
            partial(loss, index),
            part=f"layer{index + 1}",
        )


def autoencoder(run: Run) -> Figures:
    model = _new_model(run)
    model.core.start_from(run.weights("seq2seq_everyday"))
    chat = chat_pairs(run.groups("corpus", "dialogues-train").groups)
    messages = [pair.message for pair in mixture(run, _NEUTRAL_ONLY, chat, chat_share=0.5)(Random(0))]
    states = predict(messages, lambda batch: model.core.encoder(pad(batch, run.device)).cell, len)
    fit_autoencoder(run, model.autoencoder, states, run.preset.autoencoder)
    run.save_weights(model.state_dict())

    network = model.autoencoder
    with torch.no_grad():
        valid = model.core.encoder(
            pad([pair.message for pair in validation_pairs(run, [OTHER])], run.device)
        ).cell
        error = (network.decoders[-1](network(valid)) - network(valid, 0)).square().mean()
        return {"mean activation": network(valid).mean().item(), "reconstruction error": error.item()}


def topic(run: Run) -> Figures:
    """Keeps the epoch with the best penalised BLEU-3, as the paper does, not the lowest loss."""
    model, vocabulary = run.load("autoencoder", _new_model(run)), run.vocabulary()
    model.freeze_for_stage_three()
    chat = chat_pairs(run.groups("corpus", "dialogues-train").groups)
    valid = validation_pairs(run, [OTHER])

    def bleu() -> float:
        replies = ["".join(vocabulary.words(reply)) for reply in greedy_replies(model, valid)]
        return penalised_bleu(replies, ["".join(vocabulary.words(pair.reply)) for pair in valid])

    examples = mixture(run, _NEUTRAL_ONLY, chat, chat_share=0.3)
    fit(run, model, run.preset.topic, examples, partial(likelihood_loss, scorer(model)), message_length, bleu)
    run.save_weights(model.state_dict())
    return {
        **both_perplexities(run, scorer(model)),
        "penalised BLEU-3": bleu(),
        "word entropy": word_entropy(greedy_replies(model, valid)),
    }


@torch.no_grad()
def greedy_replies(model: TopicSeq2Seq, pairs: Sequence[Pair]) -> list[list[int]]:
    device = device_of(model)
    state, memory, _ = model.start(pad([pair.message for pair in pairs], device))
    prefixes = pad([[BOS, pair.register] for pair in pairs], device)
    replies = complete(partial(model.core.step, memory=memory), state, prefixes, MAX_REPLY, greedy=True)
    return [[token for token in reply if token >= len(SPECIALS)] for reply in replies.tolist()]
