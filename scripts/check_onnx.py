"""Checks that ONNX Runtime, given an exported model, answers as mixden does.

Usage: check_onnx.py BUILD FOLDER tables DATA
       check_onnx.py BUILD FOLDER examples

BUILD is mixden's build folder. Models are fitted once, and kept in FOLDER.

`tables` fits a default model to each DATA/NAME.csv that DATA/index.json lists, with its `target`, and the columns to
`ignore` and to take as `categorical`. It compares predictions for the table's rows, and for copies of them with gaps
and unseen categories. `examples` runs the examples, and has tests/onnx check each model that they save.
"""

import io
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import pandas as pd

TOLERANCE = 1e-4
ROWS = 2000
EXAMPLES = Path(__file__).parent.parent / "examples"
POSES = EXAMPLES / "data/robot_arm.csv"
# What an example takes after its folder.
ARGUMENTS: dict[str, list[str | Path]] = {
    "control_loop": [POSES],
    "write_report": [POSES],
    "parametric_embedding": ["5"],
}


def run(*command: str | Path) -> str:
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{result.stderr}")
    return result.stdout


def disturbed(table: pd.DataFrame, categories: list[str]) -> pd.DataFrame:
    """Some rows as they are, and then again with a tenth of the cells empty and a tenth of the categories unseen."""
    random = np.random.default_rng(0)
    rows = table.sample(min(ROWS, len(table)), random_state=random)
    copy = rows.mask(random.random(rows.shape) < 0.1, "")
    copy[categories] = copy[categories].mask(random.random(copy[categories].shape) < 0.1, "never seen")
    return pd.concat([rows, copy])


def as_numbers(cells: pd.Series) -> pd.Series:
    """A column of numbers, or of dates as seconds since 1970."""
    try:
        return pd.to_numeric(cells).astype(np.float64)
    except ValueError:
        return (pd.to_datetime(cells, format="mixed") - pd.Timestamp(0)).dt.total_seconds()


def check_table(tool: Path, data: Path, about: dict[str, Any], folder: Path) -> bool:
    model, exported, rows = (folder / f"{data.stem}.{ending}" for ending in ("h5", "onnx", "csv"))
    if not model.exists():
        lists = [f"--{key}={','.join(about[key])}" for key in ("ignore", "categorical") if about[key]]
        run(tool, "fit", data, "--target", about["target"], *lists, "--threads", "1", "--output", model)
    run(tool, "export", model, "--output", exported)
    session = onnxruntime.InferenceSession(exported)
    names = [each.name for each in session.get_inputs()]
    categories = [each.name for each in session.get_inputs() if each.type == "tensor(string)"]

    table = pd.read_csv(data, dtype=str, keep_default_na=False)[names]
    table = disturbed(table.apply(lambda cells: cells.str.strip()), categories)
    table.to_csv(rows, index=False)
    expected = pd.read_csv(io.StringIO(run(tool, "predict", model, rows, "--threads", "1")))
    feeds = {name: (table[name] if name in categories else as_numbers(table[name])).to_numpy() for name in names}
    outputs = [f"{about['target']}_{moment}" for moment in ("mean", "stddev")]
    found = np.column_stack(session.run(outputs, feeds))
    wanted = expected[outputs].to_numpy()
    mean, stddev = (np.abs(found - wanted) / np.maximum(np.abs(wanted), 1)).max(axis=0)
    print(f"{data.stem:12} {len(table):5} {mean:8.1e} {stddev:8.1e} {exported.stat().st_size / 1e6:6.2f}")
    return bool(mean <= TOLERANCE and stddev <= TOLERANCE)


def check_tables(build: Path, data: Path, folder: Path) -> bool:
    print(f"{'table':12} {'rows':>5} {'mean':>8} {'stddev':>8} {'MB':>6}")
    index = json.loads((data / "index.json").read_text(encoding="utf-8"))
    results = [check_table(build / "mixden", data / f"{name}.csv", about, folder) for name, about in index.items()]
    return all(results)


def check_examples(build: Path, folder: Path) -> bool:
    models = folder / "examples"
    for source in sorted(EXAMPLES.glob("*.cpp")):
        if not (own := models / source.stem).exists():
            unfinished = own.with_suffix(".unfinished")
            unfinished.mkdir(parents=True, exist_ok=True)
            run(build / "examples" / source.stem, unfinished, *ARGUMENTS.get(source.stem, []))
            unfinished.rename(own)
    test: list[str | Path] = [build / "tests/onnx_test", "--gtest_filter=SavedModels.*"]
    return subprocess.run(test, env=os.environ | {"MIXDEN_ONNX_MODELS": str(models)}, check=False).returncode == 0


def main(arguments: list[str]) -> int:
    match arguments:
        case [build, folder, "tables", data]:
            Path(folder).mkdir(parents=True, exist_ok=True)
            return 0 if check_tables(Path(build), Path(data), Path(folder)) else 1
        case [build, folder, "examples"]:
            return 0 if check_examples(Path(build), Path(folder)) else 1
    sys.exit(__doc__)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
