"""Times quantiles of 100,000 five-component normal mixtures against vectorised bisection with SciPy.

Figures are medians of five runs. Errors are the largest over 300 rows, against mpmath.

Usage: quantiles.py PATH/TO/bench-quantiles
"""

import statistics
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path
from typing import Any

import mpmath
import numpy as np
from scipy.special import ndtr, ndtri, softmax

ROWS = 100_000
LEVELS = (0.05, 0.5, 0.95)
TOLERANCE = 1e-12


def bisect(logits: Any, locs: Any, scales: Any, level: float) -> Any:
    """Starts from the tightest simple bracket: the least and the greatest of the components' own quantiles."""
    weights = softmax(logits, axis=1)
    own = locs + scales * ndtri(level)
    low, high = own.min(axis=1), own.max(axis=1)
    for _ in range(int(np.log2((high - low).max() / TOLERANCE))):
        middle = (low + high) / 2
        short = np.einsum("ij,ij->i", weights, ndtr((middle[:, None] - locs) / scales)) < level
        low, high = np.where(short, middle, low), np.where(short, high, middle)
    return (low + high) / 2


def exact(row: Any, level: float, start: float) -> Any:
    weights = [mpmath.exp(logit) for logit in row[0]]

    def gap(x: Any) -> Any:
        return mpmath.fdot(weights, [mpmath.ncdf(x, loc, scale) - level for loc, scale in zip(*row[1:], strict=True)])

    return mpmath.findroot(gap, (start, start + 1e-9))


def main(program: str) -> None:
    generator = np.random.default_rng(1)
    logits, locs, raw_scales = generator.normal(size=(3, ROWS, 5))
    table = np.stack([logits, 3 * locs, np.exp(0.7 * raw_scales - 0.3)], axis=1)
    with tempfile.TemporaryDirectory() as folder:
        source, results = Path(folder, "parameters"), Path(folder, "results")
        table.tofile(source)
        printed = subprocess.check_output([program, str(source), str(results), *map(str, LEVELS)], text=True)
        ours = np.fromfile(results).reshape(ROWS, len(LEVELS))
    columns = [np.ascontiguousarray(table[:, k]) for k in range(3)]

    def job() -> Any:
        return np.stack([bisect(columns[0], columns[1], columns[2], level) for level in LEVELS], axis=1)

    theirs = job()
    baseline = statistics.median(timeit.repeat(job, number=1, repeat=5))
    mpmath.mp.dps = 40
    truth = np.array([[exact(table[i], level, theirs[i, k]) for k, level in enumerate(LEVELS)] for i in range(300)])
    one_thread, all_threads = map(float, printed.split())
    for name, seconds, found in [
        ("SciPy bisection", baseline, theirs),
        ("mixden, one thread", one_thread, ours),
        ("mixden, all threads", all_threads, ours),
    ]:
        error = float(np.abs(found[:300] - truth).max())
        print(f"{name:20} {seconds * 1e3:8.1f} ms {baseline / seconds:6.1f}x   error {error:.1e}")
    print(f"The largest difference between the two, over all rows, is {np.abs(ours - theirs).max():.1e}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
