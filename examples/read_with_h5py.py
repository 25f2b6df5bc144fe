"""Runs a saved model with h5py and NumPy alone, from docs/format.md. It knows the operations of dense networks.

Usage: read_with_h5py.py MODEL.h5 VALUE...   (one row of the first input; prints the output's parameters as JSON)
"""

import json
import sys
from collections.abc import Callable
from typing import Any

import h5py
import numpy as np

MAPS: dict[str, Callable[..., Any]] = {
    "add": np.add,
    "subtract": np.subtract,
    "multiply": np.multiply,
    "divide": np.divide,
    "matmul": np.matmul,
    "tanh": np.tanh,
    "relu": lambda x: np.maximum(x, 0),
    "elu": lambda x: np.where(x < 0, np.expm1(np.minimum(x, 0)), x),
    "softplus": lambda x: np.logaddexp(x, 0),
    "when_training": lambda training, inference: inference,
}


def compute(node: dict[str, Any], inputs: list[Any], file: Any, row: list[float]) -> Any:
    match node["op"]:
        case "input":
            return np.array(row, node["dtype"]).reshape(node["shape"])
        case "constant":
            return np.array([float(value) for value in node["values"]], node["dtype"]).reshape(node["shape"])
        case "parameter":
            return file[node["path"]][()]
        case "cast":
            return inputs[0].astype(node["dtype"])
        case "reshape":
            return inputs[0].reshape(node["shape"])
        case "gather":
            return inputs[0].ravel()[node["indices"]].reshape(node["shape"])
        case "concatenate":
            return np.concatenate(inputs, axis=-1)
        case name:
            return MAPS[name](*inputs)


def with_values(distribution: dict[str, Any], values: list[Any]) -> dict[str, Any]:
    parameters = {name: values[position].tolist() for name, position in distribution.get("parameters", {}).items()}
    parts = [with_values(part, values) for part in distribution.get("parts", [])]
    return {"kind": distribution["kind"], **parameters, "parts": parts}


def main(path: str, *row: str) -> None:
    with h5py.File(path) as file:
        if file.attrs["mixden_format_version"] != 1:
            sys.exit("this script reads format version 1")
        model = json.loads(file[".structure"][()])["modules"]["model"]
        values: list[Any] = []
        for node in model["graph"]:
            values.append(compute(node, [values[k] for k in node.get("inputs", [])], file, [float(x) for x in row]))
    print(json.dumps(with_values(model["outputs"][0]["distribution"], values)))


if __name__ == "__main__":
    main(*sys.argv[1:])
