"""Writes tests/data/keras/cases: models that an importer can get wrong, and a sample of random ones.

Usage: PYTHONPATH=scripts make_keras_cases.py FOLDER
Run it once with Keras 2.15 and TensorFlow Probability 0.23, and once with Keras 3 (KERAS_BACKEND=jax). Each model has a
JSON file of what Keras gives, or of a phrase of the error if it must be refused.
"""

import json
import sys
import zipfile
from pathlib import Path

import keras
import numpy as np
from check_keras import expected_of
from keras import layers
from random_keras_models import IS_KERAS3, Builder

FOLDER = Path(sys.argv[1])


def write(name, builder, model, refused=None, suffixes=(".keras",)):
    stem = FOLDER / f"keras{keras.__version__[0]}_{name}"
    expected = {"refused": refused, "layout": builder.layout} if refused else expected_of(model, builder)
    stem.with_suffix(".json").write_text(json.dumps(expected, separators=(",", ":")) + "\n")
    for suffix in suffixes:
        model.save(stem.with_suffix(suffix))
    if ".keras" in suffixes:
        # Keras does not compress its archives, and they are mostly zeros.
        with zipfile.ZipFile(stem.with_suffix(".keras")) as archive:
            members = {member: archive.read(member) for member in archive.namelist()}
        with zipfile.ZipFile(stem.with_suffix(".keras"), "w", zipfile.ZIP_DEFLATED) as archive:
            for member, content in members.items():
                archive.writestr(member, content)


def case(*shapes, refused=None, suffixes=(".keras",), only=True):
    """The function takes a Builder and an input of each shape, and gives the outputs or a model."""

    def run(function):
        keras.backend.clear_session()
        builder = Builder(0)
        inputs = [keras.Input(shape, name=name) for shape, name in zip(shapes, ("wind", "temp"), strict=False)]
        result = function(builder, *inputs)
        model = (
            result
            if isinstance(result, keras.Model)
            else keras.Model(inputs[0] if len(inputs) == 1 else inputs, result)
        )
        builder.randomize(model)
        write(function.__name__, builder, model, refused, suffixes)

    return run if only else lambda function: None


BOTH = (".keras", ".h5")
STEPS = (None, 2)


def lstm(x, steps=False):
    return layers.LSTM(2, return_sequences=steps)(x)


@case((3,), suffixes=BOTH)
def constants(b, x):
    h = layers.Dense(2, layers.LeakyReLU(0.1))(layers.BatchNormalization()((x - b.array(3)) * 0.5))
    return layers.Concatenate()([h * 50.0 + 300.0, 1.0 - h, layers.Add()([layers.ReLU(np.inf)(h), b.array(1, 2)])])


@case((3,))
def operations(b, x):
    return layers.Concatenate()([step(x) for step in [b.arithmetic] * 70 + [b.rearranged] * 20 + [b.folded] * 15])


@case((2,))
def constant_column(b, x):
    return layers.Normalization(mean=[0.1, 0.3], variance=[0.0, 2.0])(x * 0.0 + 0.1)


@case((3,), suffixes=(".h5",), only=not IS_KERAS3)
def adapted_in_a_nested_model(b, x):
    normalization = layers.Normalization()
    normalization.adapt(b.array(9, 3))
    return keras.Sequential([normalization, layers.Dense(2)])(x)


def tied(x):
    early, late, own = layers.Dense(3, name="early"), layers.Dense(3, name="late"), layers.Dense(3, name="own")
    z = keras.Input((3,))
    inner = keras.Model(z, late(early(z)), name="inner")
    return own(late(inner(early(x))))


@case((3,), suffixes=BOTH if IS_KERAS3 else (".keras",))
def shared(b, x):
    return tied(x)


@case((3,), suffixes=(".h5",), refused="loses its connections", only=not IS_KERAS3)
def shared_in_h5(b, x):
    return tied(x)


@case((3,))
def nested_twice(b, x):
    z = keras.Input((3,))
    inner = keras.Model(z, layers.Dense(3, "tanh")(z))
    first = inner(x)
    return [first, inner(first)]


@case((3,), refused="several outputs", only=IS_KERAS3)
def two_outputs_in_a_chain(b, x):
    z = keras.Input((3,))
    return keras.Sequential([x, keras.Model(z, [z * 2.0, z * 3.0]), layers.Add()])


@case((1,), (1,))
def dicts(b, wind, temp):
    h = layers.Concatenate()([wind, temp])
    return keras.Model({"wind": wind, "temp": temp}, {"mu": layers.Dense(1)(h), "log_sigma": layers.Dense(1)(h)})


@case((1,), (1,), only=IS_KERAS3)
def dict_inputs(b, wind, temp):
    return keras.Model({"wind": wind, "temp": temp}, layers.Dense(2)(layers.Concatenate()([wind, temp])))


@case((3,), only=IS_KERAS3)
def matrix(b, x):
    return layers.Reshape((2, 3))(layers.Dense(6)(x))


@case((3,), only=IS_KERAS3)
def lora(b, x):
    return layers.Dense(2, lora_rank=1)(x)


@case(STEPS)
def mask_through_merges(b, x):
    masked = b.masking(x)(x)
    h = layers.Concatenate()([masked, layers.Add()([lstm(masked, True), masked])])
    return keras.Sequential([layers.Dense(2), layers.GRU(2)])(h)


@case(STEPS, refused="mask for one branch")
def mask_on_one_branch(b, x):
    return layers.Add()([lstm(b.masking(x)(x)), lstm(x)])


@case(STEPS, STEPS, refused="mask for one branch")
def two_masks(b, x, z):
    return layers.Add()([lstm(b.masking(x)(x)), lstm(b.masking(z)(z))])


@case(STEPS, refused="mask for one branch" if IS_KERAS3 else None)
def masked_plus_unmasked(b, x):
    return lstm(layers.Add()([lstm(b.masking(x)(x), True), x]))


@case(STEPS, refused="last step")
def last_step_plus_sequence(b, x):
    return lstm(layers.Add()([lstm(x, True), lstm(x)]))


@case(STEPS)
def last_step_by_index(b, x):
    return lstm(x, True)[:, -1] * 2.0


@case((3,), refused="rows of one would meet another axis")
def rows_against_columns(b, x):
    return x[:, :1] + x[:, 0]


def with_indices(b, shape, dtype="int32", has_steps=False):
    b.counts["id"], b.has_steps = 5, has_steps
    return keras.Input(shape, name="id", dtype=dtype)


@case(suffixes=BOTH)
def windows(b):
    x, l2 = with_indices(b, (9,)), keras.regularizers.L2
    h = layers.Embedding(5, 3, embeddings_regularizer=l2(0.5), name="table")(x)
    h = layers.Conv1D(3, 2, padding="same", dilation_rate=3, activation="tanh", trainable=False, name="first")(h)
    h = layers.MaxPooling1D(2, 1)(h)
    h = layers.Conv1D(3, 2, 2, "causal", kernel_regularizer=l2(0.25), bias_regularizer=l2(2.0), name="second")(h)
    h = layers.GlobalMaxPooling1D()(layers.AveragePooling1D(3, padding="same")(h))
    return keras.Model(x, layers.Dense(2)(h))


@case()
def masked_window(b):
    x = with_indices(b, (8,), "float32")
    h = layers.Dense(3, "tanh")(layers.Embedding(5, 2, mask_zero=True)(x))
    return keras.Model(x, layers.Permute((2, 1))(layers.GlobalAveragePooling1D(keepdims=True)(h)))


@case(refused="mask of an Embedding with mask_zero")
def masked_window_in_a_merge(b):
    x = with_indices(b, (4,))
    h = layers.Embedding(5, 2, mask_zero=True)(x)
    return keras.Model(x, layers.Multiply()([h, layers.Dense(2)(h)]))


@case()
def masked_tokens(b):
    x = with_indices(b, (4,), "int64", has_steps=True)
    b.paddings["id"] = 0
    return keras.Model(x, layers.GlobalAveragePooling1D()(lstm(layers.Embedding(5, 2, mask_zero=True)(x), True)))


@case(STEPS)
def causal(b, x):
    return layers.GlobalMaxPooling1D()(layers.Conv1D(3, 2, padding="causal", dilation_rate=2)(x))


@case(STEPS, refused="ignores the mask")
def masked_causal(b, x):
    return layers.Conv1D(3, 2, padding="causal")(layers.Masking()(x))


@case(only=IS_KERAS3)
def lora_in_windows(b):
    x = with_indices(b, (4,))
    h = layers.Embedding(5, 3, lora_rank=2)(x)
    return keras.Model(x, layers.Conv1D(2, 2, activation="softmax", data_format="channels_first", lora_rank=1)(h))


if not IS_KERAS3:
    from tensorflow_probability import distributions
    from tensorflow_probability import layers as tfp

    def ending(name, layout, shape, layer, refused=None):
        builder = Builder(0)
        builder.layout = layout
        model = keras.Sequential([keras.Input((3,)), layers.Dense(int(np.prod(shape))), layers.Reshape(shape), layer])
        builder.randomize(model)
        write(name, builder, model, refused)

    normal = tfp.IndependentNormal
    ending("horizon", ("tfp-normal", 1, 3), (3, 2), normal(1))
    ending("same_family", ("tfp-mixture-tril", 2, 2), (12,), tfp.MixtureSameFamily(2, tfp.MultivariateNormalTriL(2)))
    ending("other_family", ("tfp-mixture-logistic", 2, 1), (6,), tfp.MixtureSameFamily(2, normal(1)), "mixture-normal")
    ending("mixtures", ("tfp-mixture-normal", 2, 4), (3, 6), tfp.MixtureNormal(2, [1]), "several distributions")
    ending("bernoulli", ("tfp-normal", 1, 2), (2,), tfp.IndependentBernoulli(2), "no layout is known")
    code = tfp.DistributionLambda(lambda t: distributions.Normal(t[:, :1], 1e-3 + abs(0.05 * t[:, 1:])))
    ending("own_code", ("tfp-normal", 1, 1), (2,), code, "no layout is known")

    # Keras 2 writes no names in a file of weights, but only counters, which start at "dense".
    @case((3,))
    def counted(b, x):
        for number in (1, 2, 3):
            x = layers.Dense(3, "tanh", name=f"dense_{number}")(x)
        return x

    keras.models.load_model(FOLDER / "keras2_counted.keras").save_weights(FOLDER.parent / "counted.weights.h5")

# Random models of sequences may have to be refused, so the sample has those of rows.
for seed in range(8):
    keras.backend.clear_session()
    builder = Builder(seed)
    model = builder.of_rows()
    builder.randomize(model)
    write(f"random_{seed}", builder, model)
