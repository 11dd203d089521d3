"""A figure with its 95% bootstrap interval."""

from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any, TypedDict

import numpy as np

_RESAMPLES = 1000


class Estimate(TypedDict):
    value: float
    low: float
    high: float
    n: int


def estimate(
    items: Sequence[Any], statistic: Callable[[list[Any]], float] = fmean, resamples: int = _RESAMPLES
) -> Estimate:
    """The interval is the resamples' spread, centred on the value.

    Resampling repeats items, which shifts every measure of variety; the spread is still informative.
    """
    rng = np.random.default_rng(0)
    value = statistic(list(items))
    draws = [
        statistic([items[i] for i in rng.integers(len(items), size=len(items))]) for _ in range(resamples)
    ]
    low, high = np.percentile(draws, [2.5, 97.5]) - np.median(draws) + value
    return Estimate(value=round(value, 4), low=round(float(low), 4), high=round(float(high), 4), n=len(items))


Table = dict[str, dict[str, Estimate]]  # by system, then by measure
