"""Times one row in mixden and in two C++ peers; prints a JSON line for each workload, with medians over the rounds.

    latency.py PATH/TO/mixden-bench ONNXRUNTIME_PREFIX [WORKLOAD ...]

The peers are a network with sizes fixed at compile time in Eigen, and ONNX Runtime's C++ API. It needs g++, pkg-config,
Eigen and Python's onnx. ONNXRUNTIME_PREFIX holds that library, as conda-forge's onnxruntime-cpp installs it. WORKLOADS
names another file of workloads.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from bench import widths
from onnx import helper, numpy_helper

HERE = Path(__file__).parent
COMPILE = ["g++", "-std=c++20", "-O3", "-DNDEBUG", "-march=native", "-w"]
ROUNDS = 5


def build_eigen(workload: dict[str, Any], program: Path) -> None:
    macros = {name.upper(): workload[name] for name in ("inputs", "targets", "components", "activation")}
    macros |= {"HIDDEN": ",".join(map(str, workload["hidden"])), "FULL": int(workload["covariance"] == "full")}
    eigen = subprocess.check_output(["pkg-config", "--cflags", "eigen3"], text=True).split()
    defines = [f"-D{name}={value}" for name, value in macros.items()]
    subprocess.run([*COMPILE, *eigen, *defines, str(HERE / "eigen_row.cpp"), "-o", str(program)], check=True)


def write_network(workload: dict[str, Any], path: Path) -> None:
    """Only the dense layers, in the fewest operators."""
    sizes, random = widths(workload), np.random.default_rng(0)
    nodes, weights, value = [], [], "input"
    for k, (inputs, outputs) in enumerate(pairwise(sizes)):
        kernel = random.normal(0, (2 / (inputs + outputs)) ** 0.5, (inputs, outputs)).astype(np.float32)
        weights += [numpy_helper.from_array(kernel, f"w{k}"), numpy_helper.from_array(kernel[0], f"b{k}")]
        sums = "output" if k == len(sizes) - 2 else f"sums{k}"
        nodes.append(helper.make_node("Gemm", [value, f"w{k}", f"b{k}"], [sums]))
        value = f"hidden{k}"
        if sums != "output" and workload["activation"] == "silu":
            nodes += [helper.make_node("Sigmoid", [sums], [f"s{k}"]), helper.make_node("Mul", [sums, f"s{k}"], [value])]
        elif sums != "output":
            nodes.append(helper.make_node(workload["activation"].title(), [sums], [value]))
    ports = [
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, width])]
        for name, width in (("input", sizes[0]), ("output", sizes[-1]))
    ]
    graph = helper.make_graph(nodes, "network", ports[0], ports[1], weights)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path)


def main(bench: str, prefix: str, *names: str) -> None:
    workloads = json.loads(Path(os.environ.get("WORKLOADS", HERE / "workloads.json")).read_text())
    with tempfile.TemporaryDirectory() as folder:
        eigen, runtime, network, own = (Path(folder, name) for name in ("eigen", "runtime", "net.onnx", "own.json"))
        library = [f"-I{prefix}/include/onnxruntime/core/session", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib"]
        subprocess.run(
            [*COMPILE, str(HERE / "onnx_row.cpp"), *library, "-lonnxruntime", "-o", str(runtime)], check=True
        )
        for name in names or workloads:
            build_eigen(workloads[name], eigen)
            write_network(workloads[name], network)
            # Long training would only delay the measurement.
            own.write_text(json.dumps({name: {**workloads[name], "rows": 2048}}))
            rounds = [
                {
                    "mixden": json.loads(subprocess.check_output([bench, own]))["latency_us"],
                    "eigen": float(subprocess.check_output([eigen])),
                    "onnxruntime": float(subprocess.check_output([runtime, network])),
                }
                for _ in range(ROUNDS)
            ]
            times = {peer: statistics.median(each[peer] for each in rounds) for peer in rounds[0]}
            print(json.dumps({"workload": name, **times}), flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
