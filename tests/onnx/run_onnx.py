"""Checks an ONNX file, and runs it in ONNX Runtime.

Usage: run_onnx.py FILE

Standard input has JSON with the flat values of each input; numbers that are not finite are "nan", "inf" and "-inf".
Standard output gets the signature, the metadata and the flat values of each output, in the same form.
"""

import json
import math
import sys

import numpy as np
import onnx
import onnxruntime

TYPES = {"tensor(double)": np.float64, "tensor(float)": np.float32, "tensor(string)": object}


def main(path: str) -> None:
    onnx.checker.check_model(path, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options)
    given = json.load(sys.stdin)
    feeds = {
        each.name: np.array(given[each.name], dtype=TYPES[each.type]).reshape(-1, *each.shape[1:])
        for each in session.get_inputs()
    }
    outputs = {
        each.name: [x if math.isfinite(x) else str(x) for x in values.ravel().tolist()]
        for each, values in zip(session.get_outputs(), session.run(None, feeds), strict=True)
    }
    signature = [f"{each.name} {each.type} {each.shape}" for each in session.get_inputs() + session.get_outputs()]
    metadata = session.get_modelmeta().custom_metadata_map
    json.dump({"signature": signature, "metadata": metadata, "outputs": outputs}, sys.stdout)


if __name__ == "__main__":
    main(sys.argv[1])
