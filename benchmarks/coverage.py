"""Draws many tables of each awkward kind, fits each with no options, and reports how often the 90% intervals hold.

Options that this script does not know go to `mixden fit`.
"""

import argparse
import csv
import datetime
import json
import math
import random
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

Row = dict[str, float | str]
TEST_ROWS = 1000


@dataclass
class Case:
    train: list[Row]
    test: list[Row]
    options: list[str] = field(default_factory=list)


class Truth:
    """y = a·x + sin(b·z) + noise, with a feature w that tells nothing. Each table has its own a, b and noise."""

    def __init__(self, seed: str) -> None:
        self.random = random.Random(seed)
        self.slope = self.random.uniform(1, 3)
        self.frequency = self.random.uniform(0.5, 2)
        self.noise = self.random.uniform(0.3, 1)

    def normal(self) -> float:
        return self.random.gauss(0, 1)

    def row(self, x: float | None = None, effect: float = 0, **cells: float | str) -> Row:
        x = self.normal() if x is None else x
        z = self.normal()
        y = self.slope * x + math.sin(self.frequency * z) + effect + self.noise * self.normal()
        return {"x": x, "z": z, "w": self.normal(), "y": y} | cells

    def rows(self, count: int) -> list[Row]:
        return [self.row() for _ in range(count)]


def changed(rows: list[Row], column: str, change: Callable[[float], float | str]) -> list[Row]:
    return [row | {column: change(float(row[column]))} for row in rows]


def clean(truth: Truth, rows: int = 500) -> Case:
    return Case(truth.rows(rows), truth.rows(TEST_ROWS))


def missing_cell(truth: Truth) -> Case:
    return Case(truth.rows(500), changed(truth.rows(TEST_ROWS), "x", lambda _: ""))


def shops(truth: Truth, count: int, rows: int, are_new: bool) -> Case:
    effects = [2 * truth.normal() for _ in range(count + TEST_ROWS)]

    def row(shop: int) -> Row:
        return truth.row(effect=effects[shop], shop=f"s{shop}")

    return Case(
        [row(k % count) for k in range(rows)], [row(count + k if are_new else k % count) for k in range(TEST_ROWS)]
    )


def every_row_twice(truth: Truth) -> Case:
    return Case(truth.rows(250) * 2, truth.rows(TEST_ROWS))


def wild(truth: Truth, column: str) -> Case:
    case = clean(truth)
    case.train[0][column] = 10 ** truth.random.uniform(1.5, 7)
    return case


def transformed(truth: Truth, column: str, change: Callable[[float], float]) -> Case:
    return Case(changed(truth.rows(500), column, change), changed(truth.rows(TEST_ROWS), column, change))


def far_rows(truth: Truth) -> Case:
    return Case(truth.rows(500), [truth.row(x=truth.random.uniform(4, 20)) for _ in range(TEST_ROWS)])


def groups(truth: Truth) -> Case:
    def patients(count: int, visits: int) -> list[Row]:
        traits = [(truth.normal(), truth.normal()) for _ in range(count)]
        return [truth.row(x, effect, patient=f"p{k}") for k, (x, effect) in enumerate(traits) for _ in range(visits)]

    return Case(patients(60, 8), patients(TEST_ROWS, 1), ["--group", "patient"])


def other_zone(truth: Truth) -> Case:
    def rows(count: int, hours: int) -> list[Row]:
        start = datetime.datetime(2024, 1, 1, tzinfo=datetime.UTC)
        zone = datetime.timezone(datetime.timedelta(hours=hours))
        times = [start + datetime.timedelta(hours=truth.random.randrange(5000)) for _ in range(count)]
        return [
            truth.row(effect=3 * math.sin(t.hour * math.pi / 12), time=t.astimezone(zone).isoformat()) for t in times
        ]

    return Case(rows(500, -7), rows(TEST_ROWS, 9))


KINDS: dict[str, Callable[[Truth], Case]] = {
    "clean": clean,
    "missing_cell": missing_cell,
    "new_category": lambda truth: shops(truth, 15, 500, are_new=True),
    "400_categories": lambda truth: shops(truth, 400, 1600, are_new=False),
    "every_row_twice": every_row_twice,
    "groups": groups,
    "8_rows": lambda truth: clean(truth, 8),
    "15_rows": lambda truth: clean(truth, 15),
    "40_rows": lambda truth: clean(truth, 40),
    "wild_cell": lambda truth: wild(truth, "x"),
    "wild_target": lambda truth: wild(truth, "y"),
    "heavy_tailed_feature": lambda truth: transformed(truth, "x", lambda x: math.exp(3 * x)),
    "skewed_target": lambda truth: transformed(truth, "y", lambda y: math.exp(y / 2)),
    "far_rows": far_rows,
    "other_zone": other_zone,
}


def coverage_of(mixden: str, case: Case, options: list[str]) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        train, test, model = (Path(scratch, name) for name in ("train.csv", "test.csv", "model.h5"))
        for path, rows in ((train, case.train), (test, case.test)):
            with path.open("w", newline="") as file:
                writer = csv.DictWriter(file, list(rows[0]))
                writer.writeheader()
                writer.writerows(rows)
        fit = [mixden, "fit", str(train), "--target", "y", "--output", str(model), *case.options, *options]
        subprocess.run(fit, check=True, capture_output=True)
        scores = subprocess.run(
            [mixden, "evaluate", model, test, "--levels", "0.9", "--json"], check=True, capture_output=True
        )
    return float(json.loads(scores.stdout)["intervals"][0]["coverage"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("mixden")
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--tables", type=int, default=10, help="of each kind")
    arguments, options = parser.parse_known_args()
    for kind in arguments.kinds:
        cases = (KINDS[kind](Truth(f"{kind} {seed}")) for seed in range(arguments.tables))
        found = [coverage_of(arguments.mixden, case, options) for case in cases]
        summary = {"kind": kind, "mean": round(statistics.mean(found), 3), "least": min(found), "most": max(found)}
        print(json.dumps(summary), flush=True)


if __name__ == "__main__":
    main()
