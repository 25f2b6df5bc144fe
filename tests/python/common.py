"""What the tests of the Python package share. MIXDEN_TOOL is the path of the command-line tool."""

import io
import os
import subprocess

import numpy as np
import pandas as pd

QUICK = {"hidden": (16,), "epochs": 60, "ensemble": 1, "threads": 1}
# For tests in which it does not matter how good the model is.
TINY = {"hidden": (8,), "epochs": 2, "ensemble": 1, "threads": 1}
TINY_FLAGS = "--hidden 8 --epochs 2 --ensemble 1 --quiet".split()


def forked(rows):
    """y = x ± 2, with noise of 0.1."""
    generator = np.random.default_rng(rows)
    x = generator.uniform(-1, 1, (rows, 1))
    return x, x[:, 0] + generator.choice([-2, 2], rows) + generator.normal(0, 0.1, rows)


X, Y = forked(600)


def tool(*arguments):
    return subprocess.run(
        [os.environ["MIXDEN_TOOL"], *map(str, arguments)], stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def tool_table(*arguments):
    return pd.read_csv(io.StringIO(tool(*arguments)), float_precision="round_trip")
