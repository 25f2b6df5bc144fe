"""Times read_table against pandas.read_csv with its default engine. Both use one thread; medians of three runs.

Usage: tables.py PATH/TO/bench-tables
"""

import statistics
import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np
import pandas as pd

ROWS = 100_000


def main(program: str) -> None:
    generator = np.random.default_rng(1)
    numbers = pd.DataFrame(generator.normal(size=(ROWS, 10)), columns=list("abcdefghij"))
    mixed = numbers.iloc[:, :4].round(2).mask(generator.random((ROWS, 4)) < 0.05)
    mixed["count"] = generator.poisson(30, ROWS)
    mixed["island"] = generator.choice(["Biscoe", "Dream", "Torgersen, north"], ROWS)
    mixed["time"] = pd.date_range("2020-01-01", periods=ROWS, freq="min")
    with tempfile.TemporaryDirectory() as folder:
        for name, frame, separator, decimal in [
            ("17 digits", numbers, ",", "."),
            ("4 decimals", numbers.round(4), ",", "."),
            ("decimal commas", numbers.round(4), ";", ","),
            ("whole numbers", (100 * numbers).astype(int), ",", "."),
            ("texts, dates and gaps", mixed, ",", "."),
        ]:
            path = Path(folder, "table.csv")
            frame.to_csv(path, index=False, sep=separator, decimal=decimal)
            ours, rows = map(float, subprocess.check_output([program, str(path)], text=True).split())
            assert rows == ROWS
            times = timeit.repeat(lambda: pd.read_csv(path, sep=separator, decimal=decimal), number=1, repeat=4)
            theirs = statistics.median(times[1:])
            print(f"{name:22} mixden {ours * 1e3:6.1f} ms   pandas {theirs * 1e3:6.1f} ms   {theirs / ours:4.1f}x")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
