"""Prints tests/data/layouts.json: each preset's NLL and gradient, from TensorFlow Probability 0.23's own layers."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf
import tensorflow_probability as tfp

tf.keras.backend.set_floatx("float64")
layers, tfd = tfp.layers, tfp.distributions
K, D, ROWS = 2, 3, 2
TRIL = layers.MultivariateNormalTriL.params_size(D)


def keras_mdn(activation: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def build(outputs: Any) -> Any:
        locs, scales, logits = tf.split(outputs, [K * D, K * D, K], axis=-1)
        parts = tfd.MultivariateNormalDiag(tf.reshape(locs, [-1, K, D]), tf.reshape(activation(scales), [-1, K, D]))
        return tfd.MixtureSameFamily(tfd.Categorical(logits), parts)

    return build


CASES = {
    "keras-mdn": (K, K * (2 * D + 1), keras_mdn(lambda raw: tf.nn.elu(raw) + 1 + 1e-7)),
    "keras-mdn-activated": (K, K * (2 * D + 1), keras_mdn(lambda scales: scales)),
    "tfp-mixture-normal": (K, K * (2 * D + 1), layers.MixtureNormal(K, [D])),
    "tfp-mixture-logistic": (K, K * (2 * D + 1), layers.MixtureLogistic(K, [D])),
    "tfp-mixture-tril": (K, K * (TRIL + 1), layers.MixtureSameFamily(K, layers.MultivariateNormalTriL(D))),
    "tfp-normal": (1, 2 * D, layers.IndependentNormal([D])),
    "tfp-logistic": (1, 2 * D, layers.IndependentLogistic([D])),
    "tfp-tril": (1, TRIL, layers.MultivariateNormalTriL(D)),
}

generator = np.random.default_rng(0)
result = {}
for name, (components, width, layer) in CASES.items():
    low = 0.2 if name.endswith("activated") else -1.5
    outputs = tf.constant(generator.uniform(low, 1.5, (ROWS, width)).round(2))
    y = generator.normal(size=(ROWS, D)).round(2)
    with tf.GradientTape() as tape:
        tape.watch(outputs)
        nll = -layer(outputs).log_prob(y)
    arrays = {"outputs": outputs, "y": y, "nll": nll, "gradient": tape.gradient(nll, outputs)}
    result[name] = {"components": components, "dimensions": D} | {k: np.ravel(v).tolist() for k, v in arrays.items()}
print(json.dumps(result))
