"""Times saving and loading against h5py with Fletcher-32 checksums and fsync. Figures are medians of five runs.

Usage: checkpoint.py PATH/TO/bench-checkpoint FOLDER
"""

import os
import statistics
import subprocess
import sys
import timeit
from pathlib import Path

import h5py
import numpy as np


def h5py_seconds(path: Path, count: int, size: int) -> dict[str, float]:
    generator = np.random.default_rng(1)
    arrays = [generator.random(size, np.float32) for _ in range(count)]

    def save() -> None:
        temporary = path.with_suffix(".tmp")
        with h5py.File(temporary, "w", libver="v110") as file:
            for index, array in enumerate(arrays):
                file.create_dataset(f"model/arrays/{index}", data=array, chunks=array.shape, fletcher32=True)
        with temporary.open("rb") as written:
            os.fsync(written.fileno())
        temporary.replace(path)

    def load() -> object:
        with h5py.File(path) as file:
            return [dataset[()] for dataset in file["model/arrays"].values()]

    return {job.__name__: statistics.median(timeit.repeat(job, number=1, repeat=6)[1:]) for job in (save, load)}


def main(bench: str, folder: str) -> None:
    path = Path(folder) / "benchmark.h5"
    print("arrays  values  job      seconds  h5py    ratio  extra MB")
    for count, size in ((25, 1_000_000), (1_000, 100), (10_000, 100)):
        theirs = h5py_seconds(path, count, size)
        for job in ("save", "load", "restore"):
            seconds, extra = map(float, subprocess.check_output([bench, job, path, str(count), str(size)]).split())
            peer = theirs.get(job, theirs["load"])
            print(
                f"{count:<7} {size:<7} {job:<8} {seconds:<8.3f} {peer:<7.3f} {seconds / peer:<6.2f} {extra / 1e6:.0f}"
            )
    path.unlink()


if __name__ == "__main__":
    main(*sys.argv[1:])
