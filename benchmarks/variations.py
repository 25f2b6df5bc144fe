"""Times mixden against itself: other families, float64, awkward sizes, ten times the work, and one core.

Usage: variations.py PATH/TO/mixden-bench
Each line gives the time for a row, in training and in scoring, as a multiple of the unchanged workload's.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

WORKLOADS = json.loads((Path(__file__).parent / "peers/workloads.json").read_text())
CHANGES: dict[str, list[dict[str, Any]]] = {
    "small": [
        *({"family": family} for family in ("student_t", "gamma", "negative_binomial")),
        {"dtype": "float64"},
        *({"batch": batch} for batch in (1, 33, 1000)),
        {"hidden": [50, 50]},
        {"components": 50},
        {"components": 100},
        {"rows": 1310720},
    ],
    "joint": [{"dtype": "float64"}, {"targets": 200}],
    "table": [{"dtype": "float64"}, {"batch": 33}, {"batch": 1000}],
    "wide": [],
}


def measure(bench: str, workload: dict[str, Any], cores: set[int]) -> Any:
    request = json.dumps({"it": {**workload, "details": True}})
    output = subprocess.check_output(
        [bench, "-"], input=request, text=True, preexec_fn=lambda: os.sched_setaffinity(0, cores)
    )
    return json.loads(output)


def main(bench: str) -> None:
    cores = os.sched_getaffinity(0)
    for name, changes in CHANGES.items():
        base = measure(bench, WORKLOADS[name], cores)
        print(name, json.dumps(base))
        runs = [(json.dumps(change), change, cores) for change in changes] + [("one core", {}, {min(cores)})]
        for label, change, allowed in runs:
            result = measure(bench, WORKLOADS[name] | change, allowed)
            train, score = (base[key] / result[key] for key in ("train_rows_per_s", "score_rows_per_s"))
            print(f"  {label:<34} train {train:5.2f}  score {score:5.2f}  extra MB {result['extra_mb']}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
