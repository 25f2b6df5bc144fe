#!/usr/bin/env python3
"""Times the peers on the workloads in workloads.json; prints one JSON line per figure.

    bench.py PEER [WORKLOAD ...]      PEER: jax, torch, torch-compile, tfp, tfp-xla

float32, Adam(1e-3), softplus scales, data in memory, compilation and warm-up not counted.
"independent" is one scalar normal mixture per target; "full" is one mixture of
full-covariance normals. Figures, each the median of several runs:

    train_rows_per_s   one shuffled epoch
    score_rows_per_s   log_prob of every row
    latency_us         log_prob of one row
"""

import json
import math
import statistics
import sys
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

Workload = dict[str, Any]
Job = Callable[[], object]

HALF_LOG_2PI = 0.5 * math.log(2 * math.pi)


def median_seconds(run: Job, repeats: int = 5) -> float:
    run()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def widths(w: Workload) -> list[int]:
    d, k = w["targets"], w["components"]
    head = k * (1 + d + d * (d + 1) // 2) if w["covariance"] == "full" else 3 * d * k
    return [w["inputs"], *w["hidden"], head]


def mixture_log_prob(w: Workload, out: Any, y: Any, xp: Any, softplus: Any, logsumexp: Any) -> Any:
    """The head in plain array operations with rows last: the fastest form found for the peers."""
    d, k = w["targets"], w["components"]
    if w["covariance"] == "independent":
        logits, loc, raw = out.reshape(3, k, d, -1)
        scale = softplus(raw) + 1e-6
        z = (y - loc) / scale
        joint = logits - 0.5 * z * z - xp.log(scale) - HALF_LOG_2PI
        return (logsumexp(joint, 0) - logsumexp(logits, 0)).sum(0)
    logits, *rest = out.reshape(-1, k, out.shape[1])
    loc, below = rest[:d], iter(rest[2 * d :])
    diagonal = [softplus(raw) + 1e-6 for raw in rest[d : 2 * d]]
    solved: list[Any] = []
    for i in range(d):  # forward substitution
        solved.append((y[i] - loc[i] - sum(next(below) * z for z in solved)) / diagonal[i])
    joint = logits - sum(0.5 * z * z + xp.log(s) for z, s in zip(solved, diagonal, strict=True)) - d * HALF_LOG_2PI
    return logsumexp(joint, 0) - logsumexp(logits, 0)


def jax_jobs(w: Workload, x: Any, y: Any, _variant: str) -> tuple[Job, Job, Job]:
    import jax
    import jax.numpy as jnp
    import optax

    rng, sizes = np.random.default_rng(0), widths(w)
    params = [
        (jnp.asarray(rng.normal(0, (2 / (a + b)) ** 0.5, (b, a)), jnp.float32), jnp.zeros((b, 1)))
        for a, b in pairwise(sizes)
    ]
    activation = {"tanh": jnp.tanh, "elu": jax.nn.elu, "relu": jax.nn.relu, "silu": jax.nn.silu}[w["activation"]]
    adam = optax.adam(1e-3)

    def log_prob(p: Any, x: Any, y: Any) -> Any:
        x = x.T
        for kernel, bias in p[:-1]:
            x = activation(kernel @ x + bias)
        return mixture_log_prob(w, p[-1][0] @ x + p[-1][1], y.T, jnp, jax.nn.softplus, jax.nn.logsumexp)

    @jax.jit
    def epoch(carry: Any, x: Any, y: Any, order: Any) -> Any:  # the whole epoch is one compiled loop
        def step(carry: Any, rows: Any) -> Any:
            p, slots = carry
            loss, grads = jax.value_and_grad(lambda p: -log_prob(p, x[rows], y[rows]).mean())(p)
            updates, slots = adam.update(grads, slots)
            return (optax.apply_updates(p, updates), slots), loss

        return jax.lax.scan(step, carry, order)

    @jax.jit
    def score(p: Any, x: Any, y: Any) -> Any:
        chunks = (x.reshape(-1, 2048, x.shape[1]), y.reshape(-1, 2048, y.shape[1]))
        return jax.lax.map(lambda xy: log_prob(p, *xy), chunks)

    x, y, carry = jnp.asarray(x), jnp.asarray(y), [(params, adam.init(params))]
    one, x1, y1 = jax.jit(log_prob), x[:1], y[:1]

    def train() -> None:
        carry[0], losses = epoch(carry[0], x, y, rng.permutation(len(x)).reshape(-1, w["batch"]))
        assert np.isfinite(losses).all()

    return (train, lambda: score(params, x, y).block_until_ready(), lambda: one(params, x1, y1).block_until_ready())


def torch_jobs(w: Workload, x: Any, y: Any, variant: str) -> tuple[Job, Job, Job]:
    import torch
    from torch import nn

    sizes, layers = widths(w), []
    for a, b in pairwise(sizes):
        activation = {"tanh": nn.Tanh, "elu": nn.ELU, "relu": nn.ReLU, "silu": nn.SiLU}[w["activation"]]
        layers += [nn.Linear(a, b), activation()]
    net = nn.Sequential(*layers[:-1])
    trunk = net[:-1]
    adam = torch.optim.Adam(net.parameters(), 1e-3, fused=True)

    def log_prob(x: Any, y: Any) -> Any:
        out = torch.addmm(net[-1].bias[:, None], net[-1].weight, trunk(x).T)
        return mixture_log_prob(w, out, y.T, torch, nn.functional.softplus, torch.logsumexp)

    if variant == "compile":
        torch.compiler.reset()
        log_prob = torch.compile(log_prob, dynamic=False)
    x, y = torch.from_numpy(x), torch.from_numpy(y)
    x1, y1 = x[:1], y[:1]

    def train() -> None:
        for rows in torch.randperm(len(x)).split(w["batch"]):
            adam.zero_grad()
            loss = -log_prob(x[rows], y[rows]).mean()
            loss.backward()
            adam.step()
        assert loss.isfinite()

    @torch.no_grad()
    def score() -> Any:
        for xs, ys in zip(x.split(2048), y.split(2048), strict=True):
            log_prob(xs, ys)

    return train, score, torch.no_grad()(lambda: log_prob(x1, y1))


def tfp_jobs(w: Workload, x: Any, y: Any, variant: str) -> tuple[Job, Job, Job]:
    """Keras with TensorFlow Probability's own distribution classes, as its users write it."""
    import tensorflow as tf
    import tensorflow_probability as tfp

    tfd, d, k, xla = tfp.distributions, w["targets"], w["components"], variant == "xla"

    def independent(out: Any) -> Any:
        logits, loc, raw = (tf.reshape(t, (-1, d, k)) for t in tf.split(out, 3, -1))
        normals = tfd.Normal(loc, tf.nn.softplus(raw) + 1e-6)
        return tfd.Independent(tfd.MixtureSameFamily(tfd.Categorical(logits), normals), 1)

    head = (
        tfp.layers.MixtureSameFamily(k, tfp.layers.MultivariateNormalTriL(d))
        if w["covariance"] == "full"
        else tfp.layers.DistributionLambda(independent)
    )
    model = tf.keras.Sequential(
        [
            tf.keras.Input(w["inputs"]),
            *(tf.keras.layers.Dense(n, w["activation"]) for n in w["hidden"]),
            tf.keras.layers.Dense(widths(w)[-1]),
            head,
        ]
    )
    model.compile("adam", lambda y, dist: -dist.log_prob(y), jit_compile=xla, steps_per_execution=32)
    log_prob = tf.function(lambda x, y: model(x).log_prob(y), jit_compile=xla)
    xs, ys = tf.split(x, len(x) // 2048), tf.split(y, len(y) // 2048)
    x1, y1 = tf.constant(x[:1]), tf.constant(y[:1])
    return (
        lambda: model.fit(x, y, batch_size=w["batch"], verbose=0),
        lambda: [log_prob(a, b).numpy() for a, b in zip(xs, ys, strict=True)],
        lambda: log_prob(x1, y1).numpy(),
    )


def main(peer: str, *names: str) -> None:
    workloads = json.loads(Path(__file__).with_name("workloads.json").read_text())
    family, _, variant = peer.partition("-")
    jobs = {"jax": jax_jobs, "torch": torch_jobs, "tfp": tfp_jobs}[family]
    for name in names or workloads:
        w, rng = workloads[name], np.random.default_rng(1)
        x = rng.standard_normal((w["rows"], w["inputs"]), np.float32)
        y = rng.standard_normal((w["rows"], w["targets"]), np.float32)
        train, score, one = jobs(w, x, y, variant)
        print(
            json.dumps(
                {
                    "peer": peer,
                    "workload": name,
                    "train_rows_per_s": round(w["rows"] / median_seconds(train, 3)),
                    "score_rows_per_s": round(w["rows"] / median_seconds(score)),
                    "latency_us": round(median_seconds(lambda: [one() for _ in range(200)]) / 200 * 1e6, 1),
                }
            ),
            flush=True,
        )


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
