"""Prints tests/data/keras.json: what Keras 3 gives for its optimizers, schedules, losses and layer normalisation.

Run it with KERAS_BACKEND=jax and JAX_ENABLE_X64=1. Keras does some steps in float32 all the same.
"""

import json

import keras
import numpy as np

keras.config.set_floatx("float64")
optimizers, schedules = keras.optimizers, keras.optimizers.schedules
START, CURVATURE, GOAL = np.array([1.0, -2.0, 0.5]), np.array([3.0, 0.1, 1e-7]), np.array([0.2, 1.0, -1.0])

CASES = {
    "sgd": optimizers.SGD(0.1),
    "momentum": optimizers.SGD(0.1, momentum=0.9),
    "nesterov": optimizers.SGD(0.1, momentum=0.9, nesterov=True),
    "rmsprop": optimizers.RMSprop(0.1),
    "rmsprop_momentum": optimizers.RMSprop(0.1, rho=0.8, momentum=0.5),
    "adam": optimizers.Adam(0.1),
    "adamw": optimizers.AdamW(0.1, weight_decay=0.2),
    "clip_norm": optimizers.SGD(0.1, global_clipnorm=1.0),
    "clip_value": optimizers.SGD(0.1, clipvalue=0.7),
    "cosine": optimizers.SGD(schedules.CosineDecay(0.1, 5, alpha=0.2)),
    "exponential": optimizers.Adam(schedules.ExponentialDecay(0.1, 3, 0.5)),
}


def trajectory(optimizer):
    """Eight steps on the loss sum(CURVATURE * (w - GOAL)^2)."""
    weights = keras.Variable(START, dtype="float64")
    steps = []
    for _ in range(8):
        optimizer.apply([2 * CURVATURE * (weights.numpy() - GOAL)], [weights])
        steps += weights.numpy().tolist()
    return steps


row, soft = np.array([[0.5, -1.0, 3.0]]), np.array([[0.2, 0.0, 0.8]])
losses = keras.losses
reference = {
    "keras": keras.__version__,
    "optimizers": {name: trajectory(optimizer) for name, optimizer in CASES.items()},
    "layer_norm": np.array(keras.layers.LayerNormalization()(row))[0].tolist(),
    "squared_error": float(losses.mean_squared_error(soft, row)[0]),
    "cross_entropy": float(losses.categorical_crossentropy(soft, row, from_logits=True)[0]),
    "sparse_cross_entropy": float(losses.sparse_categorical_crossentropy(np.array([1]), row, from_logits=True)[0]),
    "binary_cross_entropy": float(losses.binary_crossentropy(soft, row, from_logits=True)[0]),
}
print(json.dumps(reference))
