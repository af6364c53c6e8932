"""Drawing the next token, for translations and poems alike."""

import random

import numpy as np

MIN_TEMPERATURE, MAX_TEMPERATURE = 0.01, 10
MAX_SEED = 2**64 - 1


def new_seed() -> int:
    return random.SystemRandom().randrange(10**9)


def draw(scores: np.ndarray, uniforms: np.ndarray, temperature: float, top_k: int, top_p: float) -> np.ndarray:
    """Sample a column for each row of `scores` `(rows, columns)`. A `top_k` of 0 means no limit.

    The caller brings the random numbers `(rows,)`, so that neither other rows nor other threads change a result.
    """
    columns = None
    if top_p < 1 or 0 < top_k < scores.shape[1]:
        scores, columns = select_top(scores, top_k or scores.shape[1])
    cumulative = np.exp((scores - scores.max(axis=1, keepdims=True)) / temperature).cumsum(axis=1, dtype=np.float64)
    rows = np.arange(len(scores))
    totals = cumulative[rows, (cumulative >= top_p * cumulative[:, -1:]).argmax(axis=1)]  # the nucleus's mass
    drawn = (cumulative > (uniforms * totals)[:, None]).argmax(axis=1)
    return drawn if columns is None else columns[rows, drawn]


def select_top(scores: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's `count` best scores, best first, and their columns."""
    count, rows = min(count, scores.shape[1]), np.arange(len(scores))[:, None]
    columns = np.argpartition(scores, -count)[:, -count:]
    columns = columns[rows, np.argsort(-scores[rows, columns])]
    return scores[rows, columns], columns
