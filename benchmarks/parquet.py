"""Fits one simulated table from CSV and from Parquet, and compares the processor time, the memory and the models.

Usage: parquet.py PATH/TO/mixden [ROWS]

It needs pyarrow, and for the default of 20 million rows 4 GB in TMPDIR. Time and memory include mixden-arrow.
"""

# Much of pyarrow has no types.
# mypy: disable-error-code="attr-defined, no-untyped-call"

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

GROUP_ROWS = 1 << 20
FIT = "--target y --epochs 1 --ensemble 1 --components 2 --hidden 8 --family normal --threads 1".split()


def write_tables(folder: Path, rows: int) -> None:
    generator = np.random.default_rng(1)
    schema = pa.schema({"x": pa.float64(), "count": pa.int64(), "island": pa.string(), "y": pa.float64()})
    with (
        pyarrow.csv.CSVWriter(folder / "table.csv", schema) as text,
        pyarrow.parquet.ParquetWriter(folder / "table.parquet", schema) as parquet,
    ):
        for first in range(0, rows, GROUP_ROWS):
            size = min(GROUP_ROWS, rows - first)
            x = generator.normal(size=size)
            island = pa.array(["Biscoe", "Dream", "Torgersen"]).take(generator.integers(3, size=size))
            group = pa.table([x, generator.poisson(30, size), island, x + generator.normal(size=size)], schema=schema)
            text.write(group)
            parquet.write(group)


def mebibytes(process: int | str, field: str) -> float:
    for line in Path(f"/proc/{process}/status").read_text().splitlines():
        if line.startswith(field):
            return int(line.split()[1]) / 1024
    return 0


def memory_of(process: int) -> float:
    """The process's own peak, or what it and its children hold now if that is more."""
    try:
        children = Path(f"/proc/{process}/task/{process}/children").read_text().split()
        now = mebibytes(process, "VmRSS") + sum(mebibytes(child, "VmRSS") for child in children)
        return max(now, mebibytes(process, "VmHWM"))
    except OSError:
        return 0


def seconds_of(process: int) -> float:
    """Processor time so far, with that of the children that have ended."""
    fields = Path(f"/proc/{process}/stat").read_text().rsplit(")", 1)[1].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def measure(tool: str, table: Path, rows: int) -> None:
    log = table.with_suffix(".log")
    with log.open("w") as messages:
        process = subprocess.Popen([tool, "fit", table, *FIT, "--output", f"{table}.h5"], stderr=messages)
    reading = reading_peak = peak = 0.0
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        peak = max(peak, memory_of(process.pid))
        if not reading and f"{table}: {rows} rows" in log.read_text():
            reading, reading_peak = seconds_of(process.pid), peak
        time.sleep(0.02)
    _, status, usage = ended
    if status != 0:
        sys.exit(log.read_text())
    print(
        f"{table.suffix:9} {table.stat().st_size / 1e6:5.0f} MB   reading {reading:5.1f} s {reading_peak:4.0f} MiB   "
        f"whole fit {usage.ru_utime + usage.ru_stime:5.1f} s {peak:4.0f} MiB"
    )


def main(tool: str, rows: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_tables(folder, rows)
        predictions = set()
        for table in folder / "table.csv", folder / "table.parquet":
            measure(tool, table, rows)
            query = b"x,count,island\n0.5,30,Dream\n-2,20,Biscoe\n"
            predictions.add(subprocess.check_output([tool, "predict", f"{table}.h5", "-"], input=query))
        print("The models predict", "the same bits" if len(predictions) == 1 else "DIFFERENTLY")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(sys.argv[1], int(sys.argv[2]) if len(sys.argv) == 3 else 20_000_000)
