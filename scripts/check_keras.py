"""Compares imports with Keras itself, on random models in both file formats.

Usage: check_keras.py KERAS_TEST FOLDER [COUNT [FIRST_SEED]]

Run it with a Python that has Keras 3, or Keras 2 and TensorFlow Probability. It saves COUNT models in FOLDER, each with
inputs and the outputs that Keras gives. KERAS_TEST, which is build/release/tests/keras_test, imports and compares them,
and prints every refusal and mismatch. The exit status is 1 if there is a mismatch.
"""

import json
import logging
import os
import subprocess
import sys
import warnings
from pathlib import Path
from typing import Any

import keras
import numpy as np
from random_keras_models import Builder
from random_keras_windows import WindowBuilder

ROWS, STEPS = 3, 4


def indices_for(shape: tuple[int, ...], name: str, builder: Builder) -> Any:
    """Where 0 is no padding, they have fractions, which Keras cuts off. A mask leaves something of every row."""
    if name in builder.paddings:
        return builder.numbers.integers(1, builder.counts[name], shape).astype(float)
    values = builder.numbers.integers(0, builder.counts[name], shape) + builder.numbers.choice([0, 0, 0.75], shape)
    values[values == 0.75] = builder.pick(0.75, -0.75)
    values[:, -1] = np.maximum(values[:, -1], 1)
    return values


def inputs_for(model: Any, builder: Builder) -> tuple[dict[str, Any], Any]:
    """The inputs by name, and which steps no input pads. Each masked input has gaps of its own, at any place."""
    inputs, kept = {}, np.ones((ROWS, STEPS), bool)
    for each in model.inputs:
        values = builder.numbers.normal(size=[ROWS, *(n or STEPS for n in each.shape[1:])]).round(2)
        if each.name in builder.counts:
            values = indices_for(values.shape, each.name, builder)
        if each.name in builder.paddings:
            gaps = builder.numbers.random((ROWS, STEPS)) < 0.4
            gaps[:, 1] = False
            values[gaps] = builder.paddings[each.name]
            kept &= ~gaps
        inputs[each.name] = values
    return inputs, kept


def expected_of(model: Any, builder: Builder) -> dict[str, Any]:
    """What tests/keras/cases.cpp reads. mixden gives a row for each step that is kept; `rows` picks from them."""
    inputs, kept = inputs_for(model, builder)
    feeds = [values.astype("float32") for values in inputs.values()]
    config = model.get_config()
    is_dict = isinstance(config.get("input_layers"), dict)
    results = model(dict(zip(inputs, feeds, strict=True)) if is_dict else feeds if len(feeds) > 1 else feeds[0])
    expected: dict[str, Any] = {"inputs": [values.reshape(ROWS, -1).tolist() for values in inputs.values()]}
    expected["order"] = {"inputs": list(inputs) if is_dict else [], "outputs": []}
    if builder.layout:
        y = builder.numbers.normal(size=(ROWS, builder.layout[2])).round(2)
        log_prob = results.log_prob(y.reshape([*results.batch_shape, *results.event_shape]).astype("float32"))
        total = np.reshape(log_prob, (ROWS, -1)).sum(axis=1)
        return expected | {"layout": builder.layout, "y": y.tolist(), "log_prob": total.tolist()}
    if isinstance(results, dict):
        expected["order"]["outputs"], results = list(results), list(results.values())
    has_steps = any(len(each.shape) == 3 for each in model.inputs) if builder.has_steps is None else builder.has_steps
    expected["outputs"] = []
    for result in map(np.asarray, results if isinstance(results, list) else [results]):
        rows = np.arange(ROWS)
        if has_steps and result.ndim > 2:
            rows, result = np.arange(kept.sum()), result[kept]
        elif has_steps:
            rows = kept.sum(axis=1).cumsum() - 1
        expected["outputs"].append({"rows": rows.tolist(), "values": result.ravel().tolist()})
    return expected


def main(test: str, folder: str, count: str = "200", first_seed: str = "0") -> int:
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    Path(folder).mkdir(parents=True, exist_ok=True)
    for seed in range(int(first_seed), int(first_seed) + int(count)):
        keras.backend.clear_session()
        builder = WindowBuilder(seed) if seed % 2 else Builder(seed)
        model = builder.model()
        stem = Path(folder, f"keras{keras.__version__[0]}_{seed}")
        stem.with_suffix(".json").write_text(json.dumps(expected_of(model, builder), allow_nan=False) + "\n")
        for suffix in (".keras", ".h5"):
            try:
                model.save(stem.with_suffix(suffix))
            except (TypeError, ValueError) as error:
                print(f"Keras cannot save {stem.name}{suffix}: {error}")
                stem.with_suffix(suffix).unlink(missing_ok=True)
    environment = os.environ | {"MIXDEN_KERAS_MODELS": folder}
    return subprocess.run([test, "--gtest_filter=KerasCases.RandomModels*"], env=environment).returncode


if __name__ == "__main__":
    if not 3 <= len(sys.argv) <= 5:
        sys.exit(__doc__)
    sys.exit(main(*sys.argv[1:]))
