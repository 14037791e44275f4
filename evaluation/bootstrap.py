"""How much of a difference between two scores could come from the choice of examples."""

import numpy as np

_RESAMPLES = 2000


def resampled_gains(ours: np.ndarray, baseline: np.ndarray) -> np.ndarray:
    """[resamples], the gain in mean score. Both sides get the same draw of rows, and each a draw of its own runs.

    Each side is [runs, rows, 2], what a row adds above and below the line of a run's score.
    """
    random, rows = np.random.default_rng(0), ours.shape[1]

    def gain() -> float:
        weights = np.bincount(random.integers(rows, size=rows), minlength=rows)
        sums = (weights @ side[random.integers(len(side), size=len(side))] for side in (ours, baseline))  # [runs, 2]
        first, second = (np.mean(each[:, 0] / each[:, 1].clip(min=1)) for each in sums)
        return float(first - second)

    return np.array([gain() for _ in range(_RESAMPLES)])


def interval(gains: np.ndarray) -> list[float]:
    """The middle 95%."""
    return np.percentile(gains, [2.5, 97.5]).tolist()
