"""Stage `likelihood`: EC-GAN's generator learns to reply in a given emotion."""

from collections.abc import Callable
from functools import partial
from random import Random

import torch
from torch import Tensor

from chatdemo.emotions import EMOTIONS, HIDDEN
from chatdemo.models.ecgan import EmotionGenerator
from chatdemo.models.layers import device_of
from chatdemo.models.seq2seq import MAX_REPLY
from chatdemo.training.loop import fit
from chatdemo.training.pairs import Pair, all_pairs, likelihood_loss, message_length, perplexity, tensors
from chatdemo.training.rows import mixture, validation_pairs
from chatdemo.training.run import Figures, Run

_HIDDEN_SHARE = 0.15


def log_probs(model: EmotionGenerator, pairs: list[Pair]) -> Tensor:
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
    valid = validation_pairs(run, range(len(EMOTIONS)))
    return {"everyday perplexity": perplexity(partial(log_probs, model), valid, run.vocabulary())}


def likelihood(run: Run) -> Figures:
    """Starts from the topic seq2seq's first stage where the sizes agree, which halves the training."""
    model = EmotionGenerator(len(run.vocabulary()), run.preset.generator)
    if run.preset.generator == run.preset.seq2seq:
        model.core.start_from(run.weights("seq2seq_everyday"))
    else:
        run.initialise(model.core.encoder.embedding)
    loss = partial(likelihood_loss, partial(log_probs, model))
    fit(run, model, run.preset.likelihood, emotional_examples(run), loss, message_length)
    run.save_weights(model.state_dict())
    return everyday_perplexity(run, model)
