"""Prints the scalars that TensorBoard's own reader finds in a log folder, as JSON: {tag: [[step, value], ...]}."""

import json
import sys

from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator
from tensorboard.util.tensor_util import make_ndarray

reader = EventAccumulator(sys.argv[1], size_guidance={"tensors": 0})
reader.Reload()
points = {
    tag: [[event.step, float(make_ndarray(event.tensor_proto))] for event in reader.Tensors(tag)]
    for tag in reader.Tags()["tensors"]
}
print(json.dumps(points))
