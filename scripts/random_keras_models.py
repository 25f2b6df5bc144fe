"""Builds random models in Keras 2 or 3, for check_keras.py.

Most are of the kinds that mixden imports. Some mask one branch only, or join a sequence with its own last step, so
that a wrong import of those would show.
"""

import random
from collections.abc import Callable
from typing import Any

import keras
import numpy as np
from keras import layers

IS_KERAS3 = keras.__version__.startswith("3.")
if IS_KERAS3:
    ops = nn = keras.ops
else:
    import tensorflow as tf
    import tensorflow_probability as tfp

    ops, nn = tf, tf.nn

Tensor = Any
Step = Callable[[Tensor], Tensor]
ACTIVATIONS = "linear relu elu selu gelu swish mish tanh sigmoid hard_sigmoid softplus softsign softmax".split()
if IS_KERAS3:
    ACTIVATIONS += "relu6 leaky_relu celu hard_silu hard_tanh log_sigmoid log_softmax".split()


def spelt(keras3: str, tensorflow: str) -> Any:
    return getattr(ops, keras3 if IS_KERAS3 else tensorflow)


class Builder:
    """Builds one model. `paddings`, `counts` and `layout` then tell how to feed it and what it ends in."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.numbers = np.random.default_rng(seed)
        self.paddings: dict[str, float] = {}
        self.counts: dict[str, int] = {}  # Of the categories of each input that holds indices.
        self.has_steps: bool | None = None  # None leaves it to whether an input has three axes.
        self.layout: tuple[str, int, int] | None = None
        self.reusable: list[tuple[int, Any]] = []

    def pick(self, *choices: Any) -> Any:
        return self.random.choice(choices)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def array(self, *shape: int) -> Any:
        return self.numbers.uniform(0.5, 2, shape).round(2).astype("float32")

    def constant(self, x: Tensor) -> Any:
        return self.pick(2, 0.75, -1.5, self.array(x.shape[-1]), self.array(1, x.shape[-1]))

    def activation_layer(self) -> Any:
        return self.pick(
            lambda: layers.LeakyReLU(self.pick(0.1, 0.3)),
            lambda: layers.ELU(self.pick(1.0, 0.4)),
            lambda: layers.ReLU(self.pick(None, 0.8, np.inf), self.pick(0.0, 0.2), self.pick(0.0, 0.3)),
            lambda: layers.Activation(self.pick(*ACTIVATIONS)),
        )()

    def dense(self, units: int) -> Any:
        activation = self.activation_layer() if self.chance(0.2) else self.pick(*ACTIVATIONS)
        return layers.Dense(units, activation, use_bias=self.chance(0.8), trainable=self.chance(0.9))

    def normalization(self, width: int) -> Any:
        if self.chance(0.5):
            return layers.Normalization(mean=self.array(width), variance=self.array(width), invert=self.chance(0.3))
        return layers.Normalization(axis=self.pick(-1, None))

    def layer(self, width: int) -> Any:
        """One that keeps the width."""
        affine = {"center": self.chance(0.8), "scale": self.chance(0.8), "trainable": self.chance(0.8)}
        return self.pick(
            lambda: self.dense(width),
            lambda: self.dense(width),
            self.activation_layer,
            lambda: layers.BatchNormalization(epsilon=self.pick(1e-3, 0.1), **affine),
            lambda: layers.LayerNormalization(epsilon=0.05, **affine),
            lambda: self.pick(layers.Dropout, layers.GaussianNoise)(0.3),
            lambda: layers.Rescaling(self.pick(0.5, self.array(width).tolist()), self.pick(0.0, -1.0)),
            lambda: self.normalization(width),
        )()

    def arithmetic(self, x: Tensor) -> Tensor:
        c = self.constant(x)
        return self.pick(
            lambda: x + c,
            lambda: x * c - 0.5,
            lambda: 1.0 - x / c,
            lambda: ops.subtract(np.float32(c), -x),
            lambda: 3.0 / (ops.square(x) + 1.0),
            lambda: ops.tanh(x) ** self.pick(2, 3, 11, self.array(x.shape[-1]).round()),
            lambda: (abs(x) + 0.5) ** self.pick(0.5, -1, -1.5),
            lambda: 2.0 ** ops.sin(x),
            lambda: ops.exp(-abs(x)),
            lambda: (ops if IS_KERAS3 else tf.math).log(ops.sqrt(x * x + 1.0)),
            lambda: spelt("clip", "clip_by_value")(x, -0.5, self.pick(0.7, np.inf)),
            lambda: self.pick(ops.maximum, ops.minimum)(x, 0.25),
            lambda: ops.where(x > 0.1, x + 1.0, ops.cos(x)),
            lambda: x @ (self.array(x.shape[-1], 3) - 1),
            lambda: self.pick(nn.elu, nn.relu, nn.softplus, nn.gelu, nn.leaky_relu, nn.silu, nn.selu, nn.softmax)(x),
            lambda: self.pick(keras.activations.relu, keras.activations.gelu, nn.log_softmax, nn.sigmoid)(x),
            lambda: x - self.reduction()(x, axis=-1, keepdims=True),
        )()

    def reduction(self) -> Any:
        name = self.pick("sum", "mean", "max", "min", "logsumexp")
        return spelt(name, f"reduce_{name}")

    def rearranged(self, x: Tensor) -> Tensor:
        lead = (slice(None),) * (len(x.shape) - 1)
        twice = spelt("concatenate", "concat")([x, -x, x * x], axis=self.pick(-1, len(lead)))
        width = x.shape[-1]
        cuts = [1, width + 1] if IS_KERAS3 else [1, -1, width]
        return self.pick(
            lambda: twice[(*lead, self.pick(slice(1, None), slice(None, -1), slice(None, None, -2), slice(-2, 99)))],
            lambda: twice[(*lead, self.pick(0, -1), None)],
            lambda: twice[..., 1:3] if IS_KERAS3 else twice[(*lead, slice(1, 3))],
            lambda: self.pick(*ops.split(twice, self.pick(3, cuts), axis=-1)),
            lambda: ops.stack(ops.unstack(twice, axis=-1)[:2], axis=-1),
            lambda: ops.squeeze(ops.expand_dims(twice, -2), axis=-2),
        )()

    def folded(self, x: Tensor) -> Tensor:
        """Works on a vector as a matrix."""
        x = self.dense(6)(x)
        x = layers.Reshape((2, -1))(x) if self.chance(0.5) else ops.reshape(x, (-1, 2, 3))
        x = self.pick(
            lambda: layers.Softmax(axis=self.pick(1, -1))(x),
            lambda: layers.BatchNormalization(axis=self.pick(1, 2))(x),
            lambda: layers.PReLU(shared_axes=self.pick(None, [1], [2]))(x),
            lambda: layers.TimeDistributed(self.dense(2))(x),
            lambda: layers.Concatenate(axis=1)([x, x * self.array(2, 1)]),
            lambda: layers.Add()([x, x[:, 0]]),
            lambda: self.reduction()(x, axis=1),
        )()
        return layers.Flatten()(x)

    def merged(self, x: Tensor, other: Tensor) -> Tensor:
        if self.chance(0.3):
            return layers.Concatenate()([x, other])
        other = self.dense(x.shape[-1])(other)
        if self.chance(0.3):
            return self.pick(lambda: x + other, lambda: x - other, lambda: x * ops.tanh(other))()
        kind = self.pick(layers.Add, layers.Subtract, layers.Multiply, layers.Average, layers.Maximum, layers.Minimum)
        return kind()([x, other])

    def nested(self, width: int, depth: int) -> Any:
        x = keras.Input((width,))
        first = self.dense(width)
        self.reusable.append((width, first))
        if self.chance(0.5):
            return keras.Sequential([*[x][: self.pick(0, 1)], first, self.layer(width)])
        return keras.Model(x, self.dense(width)(self.grown([first(x)], self.random.randint(1, 2), depth + 1)))

    def reused(self, x: Tensor, depth: int) -> Tensor:
        """Calls a new layer or nested model, and around it perhaps those that any model has called before."""
        width = x.shape[-1]
        layer = self.nested(width, depth) if depth < 2 and self.chance(0.5) else self.dense(width)
        self.reusable.append((width, layer))
        fitting = [each for own, each in self.reusable if own == width]
        before, after = (self.pick(*fitting) if self.chance(0.3) else lambda x: x for _ in range(2))
        return after(layer(before(x)))

    def grown(self, pool: list[Tensor], count: int, depth: int = 0) -> Tensor:
        """Adds `count` tensors to a pool of vectors, and gives the last."""
        for _ in range(count):
            x = pool[-1]
            steps: list[Step] = [
                self.dense(self.pick(2, 3)),
                self.layer(x.shape[-1]),
                self.arithmetic,
                self.arithmetic,
                self.rearranged,
                self.folded,
                lambda x: self.merged(x, self.pick(*pool)),
                lambda x: self.reused(x, depth),
                lambda x: self.reused(x, depth),
            ]
            pool.append(self.pick(*steps)(x))
        return pool[-1]

    def finished(self, inputs: list[Tensor], outputs: list[Tensor]) -> Any:
        def packed(tensors: list[Tensor], keys: list[str]) -> Any:
            if len(tensors) == 1:
                return tensors[0]
            return dict(zip(keys, tensors, strict=True)) if self.chance(0.4) else tensors

        return keras.Model(packed(inputs, [x.name for x in inputs]), packed(outputs, ["mu", "log_sigma"]))

    def of_rows(self) -> Any:
        inputs = [keras.Input((self.pick(2, 3),), name=name) for name in ["wind", "temp"][: self.pick(1, 1, 2)]]
        pool = [*inputs, self.merged(inputs[0], inputs[-1])]
        last = self.grown(pool, self.random.randint(2, 6))
        if not IS_KERAS3 and self.chance(0.2):
            return self.finished(inputs, [self.distribution(last)])
        second = self.pick(*pool[len(inputs) : -1])
        return self.finished(inputs, [last, second][: self.pick(1, 2)])

    def distribution(self, x: Tensor) -> Tensor:
        k, d, kinds = self.pick(2, 3), self.pick(1, 2, 3), tfp.layers
        family, single, mixture, size = self.pick(
            ("normal", kinds.IndependentNormal, kinds.MixtureNormal, 2 * d),
            ("logistic", kinds.IndependentLogistic, kinds.MixtureLogistic, 2 * d),
            ("tril", kinds.MultivariateNormalTriL, None, d + d * (d + 1) // 2),
        )
        x = layers.Activation("tanh")(x)
        if self.chance(0.5):
            self.layout = (f"tfp-mixture-{family}", k, d)
            final = mixture(k, [d]) if mixture and self.chance(0.5) else kinds.MixtureSameFamily(k, single(d))
            return final(layers.Dense(k * (size + 1))(x))
        steps = self.pick(1, 3) if mixture else 1
        self.layout = (f"tfp-{family}", 1, d * steps)
        return single(d)(layers.Reshape((steps, size))(layers.Dense(steps * size)(x)))

    def recurrent(self, steps: bool) -> Any:
        options = {"return_sequences": steps, "use_bias": self.chance(0.8), "activation": self.pick("tanh", "softsign")}
        options["recurrent_activation"] = self.pick("sigmoid", "hard_sigmoid")
        return layers.LSTM(3, **options) if self.chance(0.5) else layers.GRU(3, reset_after=self.chance(0.5), **options)

    def masking(self, x: Tensor) -> Any:
        return layers.Masking(self.paddings.setdefault(x.name, self.pick(0.0, -9.9)))

    def of_sequences(self) -> Any:
        length = self.pick(None, 4)
        inputs = [keras.Input((length, 2), name=name) for name in ["past", "known"][: self.pick(1, 1, 1, 2)]]
        pool = [self.masking(x)(x) if self.chance(0.5 if x is inputs[0] else 0.1) else x for x in inputs]
        pool.append(layers.Concatenate()(pool) if len(pool) > 1 else pool[0])
        for _ in range(self.random.randint(1, 3)):
            x = pool[-1]
            width = x.shape[-1]
            steps: list[Step] = [
                self.recurrent(True),
                self.layer(width),
                layers.TimeDistributed(self.pick(self.dense(3), keras.Sequential([self.dense(2), self.dense(3)]))),
                keras.Sequential([self.dense(2), self.recurrent(True)]),
                lambda x: self.merged(x, self.pick(*pool)),
                self.layer(width)
                if self.paddings and self.chance(0.8)
                else self.pick(self.arithmetic, self.rearranged),
            ]
            pool.append(self.pick(*steps)(x))
        x = pool[-1]
        if self.chance(0.04):
            x = layers.Add()([self.recurrent(True)(x), self.recurrent(False)(x)])
        if self.chance(0.2):
            inputs.append(keras.Input((3,), name="site"))
            x = layers.Multiply()([self.recurrent(True)(x), inputs[-1]])
        if self.chance(0.4):
            return self.finished(inputs, [self.arithmetic(self.recurrent(True)(x))])
        slices = not self.paddings and self.chance(0.3)
        last = self.recurrent(True)(x)[:, -1] if slices else self.recurrent(False)(x)
        return self.finished(inputs, [self.grown([last], self.random.randint(0, 2))])

    def sequential(self) -> Any:
        if self.chance(0.5):
            return keras.Sequential([keras.Input((3,), name="x"), *(self.layer(3) for _ in range(4)), layers.PReLU()])
        x = keras.Input((None, 3), name="x")
        first = self.masking(x) if self.chance(0.6) else self.layer(3)
        return keras.Sequential([x, first, self.recurrent(True), self.layer(3), self.recurrent(self.chance(0.5))])

    def model(self) -> Any:
        model = self.pick(*[self.of_rows] * 5, *[self.of_sequences] * 3, self.sequential)()
        self.randomize(model)
        return model

    def randomize(self, model: Any) -> None:
        """Keras starts biases and statistics at 0 and 1, where a mix-up would not show."""
        for weight in model.weights:
            if "variance" in weight.name:
                weight.assign(self.array(*weight.shape))
            elif "count" not in weight.name:
                weight.assign(self.numbers.normal(0, 0.6, weight.shape).astype("float32"))
        for layer in model._flatten_layers():
            if isinstance(layer, layers.Normalization):
                layer.finalize_state()
