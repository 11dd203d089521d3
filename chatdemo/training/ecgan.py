"""Stage `likelihood`: EC-GAN's generator learns to reply in a given emotion."""

from collections.abc import Callable
from functools import partial
from random import Random

import torch
from torch import Tensor, nn

from chatdemo.emotions import EMOTIONS, HIDDEN
from chatdemo.models.ecgan import EmotionGenerator
from chatdemo.models.layers import device_of
from chatdemo.models.seq2seq import MAX_REPLY, Seq2Seq
from chatdemo.training.loop import fit
from chatdemo.training.pairs import Pair, all_pairs, likelihood_loss, message_length, perplexity, tensors
from chatdemo.training.rows import held_out_pairs, mixture
from chatdemo.training.run import Figures, Run

_HIDDEN_SHARE = 0.15


def log_probs(model: nn.Module, pairs: list[Pair]) -> Tensor:
    device = device_of(model)
    return model(*tensors(pairs, device), torch.tensor([pair.emotion for pair in pairs], device=device))


def emotional_examples(run: Run) -> Callable[[Random], list[Pair]]:
    """Draws epochs in which some emotions are hidden, for decoding to push away from."""
    pairs = all_pairs(run.groups("corpus", "dialogues-train").groups)
    emotions = (emotion for turns in run.groups("labels", "emotions").groups[0] for emotion in turns[1:])
    chat = [
        pair._replace(emotion=emotion)
        for pair, emotion in zip(pairs, emotions, strict=True)
        if len(pair.reply) <= MAX_REPLY
    ]
    draw = mixture(run, (1, 1, 1, 1, 1, 1), chat, chat_share=0.08)
    return lambda rng: [p._replace(emotion=HIDDEN) if rng.random() < _HIDDEN_SHARE else p for p in draw(rng)]


def everyday_perplexity(run: Run, model: EmotionGenerator) -> Figures:
    valid = held_out_pairs(run, "valid", range(len(EMOTIONS)))
    return {"everyday perplexity": perplexity(partial(log_probs, model), valid, run.vocabulary())}


def warm_start(run: Run, core: Seq2Seq) -> None:
    """From the topic seq2seq's first stage where the sizes agree, which halves the training."""
    if run.preset.generator == run.preset.seq2seq:
        core.start_from(run.weights("seq2seq_everyday"))
    else:
        run.initialise(core.encoder.embedding)


def likelihood(run: Run) -> Figures:
    model = EmotionGenerator(len(run.vocabulary()), run.preset.generator)
    warm_start(run, model.core)
    loss = partial(likelihood_loss, partial(log_probs, model))
    fit(run, model, run.preset.likelihood, emotional_examples(run), loss, message_length)
    run.save_weights(model.state_dict())
    return everyday_perplexity(run, model)
