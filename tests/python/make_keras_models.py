"""Writes the Keras files of tests/data/keras, each with a JSON file of inputs and the outputs that Keras gives.

Usage: make_keras_models.py FOLDER
Run it once with Keras 2.15 and TensorFlow Probability 0.23, and once with Keras 3 (KERAS_BACKEND=jax).
"""

import json
import sys
from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import layers, regularizers

VERSION = int(keras.__version__[0])
generator = np.random.default_rng(0)


class MDN(layers.Layer):
    """Has the configuration, attributes and weights of keras-mdn-layer's class, and gives its raw outputs."""

    def __init__(self, output_dimension: int, num_mixtures: int, **rest: Any) -> None:
        super().__init__(**rest)
        self.own = json.dumps({"output_dimension": output_dimension, "num_mixtures": num_mixtures})
        self.mdn_mus = layers.Dense(num_mixtures * output_dimension, name="mdn_mus")
        self.mdn_sigmas = layers.Dense(num_mixtures * output_dimension, name="mdn_sigmas")
        self.mdn_pi = layers.Dense(num_mixtures, name="mdn_pi")

    def call(self, x: Any) -> Any:
        return layers.concatenate([self.mdn_mus(x), self.mdn_sigmas(x), self.mdn_pi(x)])

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | json.loads(self.own)


def branching() -> Any:
    a, b = keras.Input((3,), name="a"), keras.Input((2, 2), name="b")
    tied = layers.Dense(3, "selu", kernel_regularizer=regularizers.L2(0.25), name="tied")
    inner_input = keras.Input((3,))
    inner = keras.Model(inner_input, layers.Dense(3, "hard_sigmoid", use_bias=False)(inner_input), name="inner")
    scaled = layers.Normalization(mean=[1.0, 2.0, 3.0], variance=[4.0, 1.0, 0.25])(a)
    left = layers.Add()([inner(inner(tied(tied(scaled)))), a])
    right = layers.Flatten()(layers.Concatenate(axis=1)([layers.LeakyReLU(0.1)(b), layers.Reshape((2, 2))(b)]))
    block = keras.Sequential([layers.Dense(4, "swish", trainable=False, name="fixed"), layers.LayerNormalization()])
    hidden = layers.ReLU()(block(layers.Dropout(0.5)(layers.Concatenate()([left, right]))))
    locs, scales = layers.Dense(2, name="locs")(hidden), layers.Dense(2, name="scales")(hidden)
    return keras.Model([a, b], [locs, layers.Activation("exponential", name="positive")(scales)])


def recurrent() -> Any:
    steps = keras.Input((None, 2))
    hidden = layers.LSTM(3, return_sequences=True, recurrent_activation="hard_sigmoid")(layers.Masking(0.0)(steps))
    hidden = layers.TimeDistributed(layers.Dense(3, "elu"))(layers.GRU(4, return_sequences=True)(hidden))
    return keras.Model(steps, layers.GRU(2, reset_after=False)(hidden))


def with_mdn() -> Any:
    normalization = layers.Normalization()
    normalization.adapt(generator.normal(2, 3, (20, 3)))
    hidden = [layers.Dense(3, "tanh") for _ in range(2)]
    return keras.Sequential([keras.Input((3,)), normalization, *hidden, MDN(2, 3)])


def write(path: Path, model: Any) -> None:
    for weight in model.weights:
        if weight.name.split("/")[-1].split(":")[0] not in ("mean", "variance", "count"):
            weight.assign(generator.normal(0, 0.7, weight.shape).astype("float32"))
    inputs = [generator.normal(size=[2, *(n or 4 for n in each.shape[1:])]).round(2) for each in model.inputs]
    if model.inputs[0].shape[1] is None:
        inputs[0][1, 1] = 0
    outputs = model(inputs if len(inputs) > 1 else inputs[0])
    expected = {"inputs": [each.ravel().tolist() for each in inputs]}
    if hasattr(outputs, "log_prob"):
        y = generator.normal(size=(2, 2)).round(2)
        expected |= {"y": y.ravel().tolist(), "log_prob": np.asarray(outputs.log_prob(y)).tolist()}
    else:
        expected["outputs"] = [np.ravel(each).tolist() for each in (outputs if type(outputs) is list else [outputs])]
    model.save(path)
    Path(f"{path}.json").write_text(json.dumps(expected) + "\n")


folder = Path(sys.argv[1])
for build in (branching, recurrent, with_mdn):
    write(folder / f"{build.__name__}.{'keras' if VERSION == 3 else 'h5'}", build())
if VERSION == 2:
    from tensorflow_probability import layers as tfp

    write(folder / "tfp.h5", keras.Sequential([keras.Input((3,)), layers.Dense(15), tfp.MixtureNormal(3, [2])]))
