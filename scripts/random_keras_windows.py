"""Builds random models with embeddings, convolutions and pooling, for check_keras.py.

Some hand a mask to a layer that ignores it, or look ahead in a sequence, so that a wrong import of those would show.
"""

from typing import Any

import keras
from keras import layers
from random_keras_models import ACTIVATIONS, IS_KERAS3, Builder, Step, Tensor, ops

CATEGORIES = 4


class WindowBuilder(Builder):
    def data_format(self) -> str:
        """TensorFlow has no channels_first for most of these layers on a CPU."""
        return "channels_first" if IS_KERAS3 and self.chance(0.2) else "channels_last"

    def lora(self) -> dict[str, int]:
        return {"lora_rank": 1} if IS_KERAS3 and self.chance(0.05) else {}

    def indices(self, shape: tuple[int | None, ...], name: str) -> Tensor:
        self.counts[name] = CATEGORIES
        return keras.Input(shape, name=name, dtype=self.pick("int32", "int64", "float32"))

    def embedding(self, masks: bool = False) -> Any:
        return layers.Embedding(CATEGORIES, self.pick(2, 3), mask_zero=masks, trainable=self.chance(0.8), **self.lora())

    def convolution(self, size: int, **options: Any) -> Any:
        options |= {"activation": self.pick(*ACTIVATIONS), "use_bias": self.chance(0.8), "trainable": self.chance(0.8)}
        return layers.Conv1D(self.pick(2, 3), size, **options, **self.lora())

    def slid(self, x: Tensor) -> Tensor:
        """Convolves or pools a window."""
        data_format = self.data_format()
        steps = x.shape[1 if data_format == "channels_last" else 2]
        size, stride = self.random.randint(1, 4), self.pick(1, 1, 2, 3)
        dilation = self.pick(1, 2, 3) if stride == 1 else 1
        paddings = ["same", "valid"] if (size - 1) * dilation < steps else ["same"]
        if self.chance(0.4):
            kind = self.pick(layers.MaxPooling1D, layers.AveragePooling1D)
            return kind(size, self.pick(None, stride), self.pick(*paddings), data_format)(x)
        padding = self.pick("causal", *paddings)
        return self.convolution(size, strides=stride, dilation_rate=dilation, padding=padding, data_format=data_format)(
            x
        )

    def pooled(self, x: Tensor, data_format: str = "channels_last") -> Tensor:
        kind = self.pick(layers.GlobalMaxPooling1D, layers.GlobalAveragePooling1D, layers.GlobalAveragePooling1D)
        keepdims = self.chance(0.3)
        x = kind(data_format=data_format, keepdims=keepdims)(x)
        return layers.Flatten()(self.dense(2)(x)) if keepdims else x

    def embedded_window(self, x: Tensor) -> Tensor:
        return self.pick(
            lambda: self.embedding(self.chance(0.7))(x),
            lambda: self.embedding(self.chance(0.7))(x),
            lambda: self.embedding(self.chance(0.5))(ops.cast(x, "int32")[:, 1:]),
            lambda: self.embedding()(ops.cast(x, "float32") * 0.5),
            lambda: self.embedding()(layers.Flatten()(layers.Permute((2, 1))(layers.Reshape((2, -1))(x)))),
            lambda: keras.Sequential([self.embedding(), self.dense(2)])(x),
            lambda: self.nested_embedding(x.shape[1])(x),
        )()

    def nested_embedding(self, steps: int) -> Any:
        x = keras.Input((steps,), dtype=self.pick("int32", "float32"))
        return keras.Model(x, self.convolution(2, padding="same")(self.embedding(self.chance(0.3))(x)))

    def of_windows(self) -> Any:
        self.has_steps = False
        if self.chance(0.5):
            inputs = [self.indices((self.pick(4, 6),), "id")]
            x = self.embedded_window(inputs[0])
        else:
            x = keras.Input((self.random.randint(3, 9), 2), name="window")
            inputs = [x]
        for _ in range(self.random.randint(0, 3)):
            steps: list[Step] = [
                *[self.slid] * 6,
                self.dense(3),
                self.layer(x.shape[-1]),
                self.layer(x.shape[-1]),
                layers.Permute((2, 1)),
                lambda x: self.merged(x, self.convolution(3, padding="causal")(x)),
            ]
            x = self.pick(*steps)(x)
        is_masked = getattr(x, "_keras_mask", None) is not None
        x = self.pooled(x, "channels_last" if is_masked else self.data_format()) if self.chance(0.7) else self.slid(x)
        return self.finished(inputs, [x])

    def of_tokens(self) -> Any:
        """A sequence of indices or vectors, perhaps with one category for the whole of it."""
        self.has_steps = True
        length = self.pick(None, 4)
        if self.chance(0.6):
            inputs, masks = [self.indices((length,), "token")], self.chance(0.4)
            if masks:
                self.paddings["token"] = 0
            embedding = self.embedding(masks)
            x = self.pick(embedding, embedding, keras.Sequential([embedding, self.dense(2)]))(inputs[0])
        else:
            inputs = [keras.Input((length, 2), name="past")]
            x = self.masking(inputs[0])(inputs[0]) if self.chance(0.3) else inputs[0]
        for _ in range(self.random.randint(0, 2)):
            padding = "causal" if self.chance(0.95) else "same"
            convolution = self.convolution(self.pick(1, 2, 3), padding=padding, dilation_rate=self.pick(1, 2))
            others = [self.layer(x.shape[-1]), self.recurrent(True)]
            x = self.pick(convolution, *others * (3 if self.paddings else 0), self.pick(convolution, *others))(x)
        if length or self.chance(0.5):
            x = self.recurrent(True)(x)
        if self.chance(0.3):
            return self.finished(inputs, [self.dense(2)(x)])
        x = self.pooled(x) if self.chance(0.6) else self.recurrent(False)(x)
        if self.chance(0.3):
            inputs.append(self.indices((self.pick(1, 2),), "site"))
            x = layers.Concatenate()([x, layers.Flatten()(self.embedding()(inputs[-1]))])
        return self.finished(inputs, [x])

    def model(self) -> Any:
        model = self.pick(self.of_windows, self.of_windows, self.of_tokens)()
        self.randomize(model)
        return model
