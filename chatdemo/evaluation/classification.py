"""Metrics for predicted labels."""

from collections.abc import Sequence
from statistics import fmean


def accuracy(predicted: Sequence[int], truth: Sequence[int]) -> float:
    return fmean(guess == label for guess, label in zip(predicted, truth, strict=True))


def mean_recall(predicted: Sequence[int], truth: Sequence[int]) -> float:
    """Over the classes that occur, so that rare emotions count as much as common ones."""
    pairs = list(zip(predicted, truth, strict=True))
    return fmean(fmean(guess == label for guess, label in pairs if label == kind) for kind in set(truth))
