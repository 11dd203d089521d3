"""Reading a text's emotion, and choosing one to answer in."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from chatdemo.emotions import ANGER, DISGUST, EMOTIONS, HAPPINESS, LIKE, UNPLEASANT
from chatdemo.errors import InputError
from chatdemo.models.classifiers import MAX_TOKENS, EmotionClassifier
from chatdemo.models.layers import device_of, pad

AUTO = "auto"


def check_emotion(emotion: str) -> str:
    if emotion not in (AUTO, *EMOTIONS):
        raise InputError(f"emotion must be one of {', '.join((AUTO, *EMOTIONS))}, not {emotion!r}.")
    return emotion


@torch.inference_mode()
def emotion_log_probs(classifier: EmotionClassifier, texts: Sequence[list[int]]) -> torch.Tensor:
    """(len(texts), 6), on the CPU."""
    return classifier(pad([ids[-MAX_TOKENS:] for ids in texts], device_of(classifier))).log_softmax(-1).cpu()


def answering_emotion(transitions: NDArray[np.int64], felt: int) -> int:
    """The emotion that this kind of message raises most above its usual rate in the corpus.

    The likeliest emotion would be the corpus's commonest whatever the message. An unpleasant
    message is never answered with cheer or more temper, nor a pleasant one with gloom.
    """
    counts = transitions + 1.0
    lift = counts[felt] / counts.sum(0)
    if felt in UNPLEASANT:
        lift[[LIKE, HAPPINESS, DISGUST, ANGER]] = 0
    else:
        lift[list(UNPLEASANT)] = 0
    return int(lift.argmax())
