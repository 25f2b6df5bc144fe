"""Times a whole default `mixden fit` and `mixden predict`; prints a JSON line for each program, with medians.

Several programs, such as two releases, take turns, so that a noisy machine treats them alike. Options that this script
does not know go to `mixden fit`, which needs at least --target.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path


def timed(*commands: list[str | Path]) -> tuple[float, float]:
    """The seconds on the clock, and those of the processor, for commands that run side by side."""
    start, used = time.perf_counter(), sum(os.times()[:4])
    for process in [subprocess.Popen(command, stderr=subprocess.DEVNULL) for command in commands]:
        if process.wait() != 0:
            raise SystemExit(f"this failed: {process.args!r}")
    return time.perf_counter() - start, sum(os.times()[:4]) - used


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("table", type=Path, help="a CSV file with one line for each row")
    parser.add_argument("--program", action="append", required=True)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--predictions", type=int, default=200_000, help="how many rows to predict")
    parser.add_argument("--side-by-side", action="store_true", help="also time two fits at once")
    arguments, options = parser.parse_known_args()
    header, *rows = arguments.table.read_bytes().splitlines()
    runs: dict[str, list[dict[str, float]]] = {program: [] for program in arguments.program}
    with tempfile.TemporaryDirectory() as scratch:
        new, result, *models = (Path(scratch, name) for name in ("new.csv", "result.csv", "a.h5", "b.h5"))
        new.write_bytes(b"\n".join([header, *(rows[k % len(rows)] for k in range(arguments.predictions)), b""]))
        for program in arguments.program * arguments.rounds:
            fits = [[program, "fit", arguments.table, "--output", model, "--quiet", *options] for model in models]
            # An older program refuses to replace a file that it cannot read.
            for model in models:
                model.unlink(missing_ok=True)
            run: dict[str, float] = {}
            run["fit"], run["fit_processor"] = timed(fits[0])
            run["predict"], run["predict_processor"] = timed([program, "predict", models[0], new, "--output", result])
            if arguments.side_by_side:
                run["two_fits"] = timed(*fits)[0]
            runs[program].append(run)
    for program, own in runs.items():
        medians = {name: round(statistics.median(run[name] for run in own), 2) for name in own[0]}
        print(json.dumps({"table": arguments.table.stem, "program": program, **medians}))


if __name__ == "__main__":
    main()
