"""Writes ensembles.jsonl: queries of ensembles, hurdles and point masses, with the answers of SciPy.

python tests/data/make_ensemble_cases.py > tests/data/ensembles.jsonl

Each line has a distribution and its cases, which are requests of `mixden query` with what to `expect`.
"""

import json

import numpy as np
from scipy import integrate, optimize, stats

random = np.random.default_rng(0)


def uniform(low, high):
    return round(float(random.uniform(low, high)), 3)


def log_uniform(low, high):
    return float(f"{np.exp(random.uniform(np.log(low), np.log(high))):.3g}")


# A model is its JSON form and its components, each as (weight, family, SciPy's two parameters, origin).
def normal():
    loc, scale = uniform(-3, 3), log_uniform(0.05, 2)
    return {"family": "normal", "loc": loc, "scale": scale}, [(1, "normal", 0, scale, loc)]


def log_normal():
    loc, scale = uniform(-2, 2), log_uniform(0.05, 2)
    return {"family": "log_normal", "loc": loc, "scale": scale}, [(1, "log_normal", scale, np.exp(loc), 0)]


def gamma(low=0.3, high=200):
    shape = log_uniform(low, high)
    rate = float(f"{shape / log_uniform(0.2, 5):.3g}")
    return {"family": "gamma", "concentration": shape, "rate": rate}, [(1, "gamma", shape, 1 / rate, 0)]


def count(size, low=0.3, high=100):
    mean, dispersion = log_uniform(size / 5, size * 5), log_uniform(low, high)
    form = {"family": "negative_binomial", "mean": mean, "dispersion": dispersion}
    return form, [(1, "count", dispersion, dispersion / (mean + dispersion), 0)]


def point(value):
    return {"family": "deterministic", "value": value}, [(1, "point", 0, 0, value)]


def mixture(models, weights=None):
    weights = weights or (random.multinomial(1000 - len(models), random.dirichlet([1] * len(models))) + 1) / 1000
    form = {"family": "mixture", "weights": list(weights), "components": [form for form, _ in models]}
    return form, [
        (weight * own[0], *own[1:]) for weight, (_, parts) in zip(weights, models, strict=True) for own in parts
    ]


def affine(model, shift, scale):
    form = {"family": "affine", "base": model[0], "shift": shift, "scale": scale}
    return form, [(w, family, a, b * scale, shift + scale * origin) for w, family, a, b, origin in model[1]]


def hurdle(model):
    zero, (_, family, *rest) = uniform(0.05, 0.6), model[1][0]
    parts = [(zero, "point", 0, 0, 0), (1 - zero, "positive_count" if family == "count" else family, *rest)]
    return {"family": "hurdle", "prob": zero, "base": model[0]}, parts


def five(family):
    return mixture([family() for _ in range(5)])


def ensemble(member, size=4):
    return mixture([member() for _ in range(size)], [1 / size] * size)


class Reference:
    def __init__(self, parts):
        self.groups = {
            family: np.array([[w, a, b, origin] for w, own, a, b, origin in parts if own == family]).T
            for family in sorted({own[1] for own in parts})
        }
        self.points = sorted({own[4] for own in parts if own[1] == "point"})
        self.is_count = any("count" in family for family in self.groups)

    def tail(self, x, upper=False):
        x, total = np.asarray(x, float)[..., None], 0
        name = "sf" if upper else "cdf"
        for family, (weights, a, b, origins) in self.groups.items():
            if family == "point":
                own = (origins > x) if upper else (origins <= x)
            elif family == "normal":
                own = getattr(stats.norm, name)(x, origins, b)
            elif family == "count":
                own = getattr(stats.nbinom, name)(x, a, b)
            elif family == "positive_count":
                above = stats.nbinom.sf(np.maximum(x, 0), a, b) / stats.nbinom.sf(0, a, b)
                own = above if upper else 1 - above
            else:
                own = getattr(stats.gamma if family == "gamma" else stats.lognorm, name)(x, a, origins, b)
            total = total + own @ weights
        return total

    def quantile(self, level):
        def gap(x):
            return self.tail(x) - level if level < 0.5 else 1 - level - self.tail(x, True)

        for value in self.points:
            if gap(value - 1e-200 - 1e-13 * abs(value)) < 0 <= gap(value):
                return value
        x = optimize.brentq(gap, -1e9, 1e9, xtol=1e-6 if self.is_count else 1e-300, rtol=1e-15, maxiter=2000)
        return round(x) if self.is_count else x

    def knots(self):
        """Between these, the cdf is smooth, or for counts constant."""
        if self.is_count:
            return np.union1d(np.arange(self.quantile(1 - 1e-15) * 1.5 + 20, dtype=float), self.points)
        ladder = np.exp(np.arange(-40, 25, 1 / 32))
        origins = {origin for family, group in self.groups.items() if family != "point" for origin in group[3]}
        if "normal" in self.groups:
            return np.unique(np.concatenate([ladder, [0], np.arange(-80, 80, 1 / 32), self.points]))
        return np.unique(np.concatenate([*(origin + ladder for origin in origins), list(origins), self.points]))

    def integral(self, function, knots):
        low, width = knots[:-1, None], np.diff(knots)[:, None]
        order = 1 if self.is_count else 8
        return integrate.fixed_quad(lambda t: np.sum(width * function(low + width * t), axis=0), 0, 1, n=order)[0]


def cases(model):
    reference = Reference(model[1])
    knots = reference.knots()

    def side(x, upper, power):
        own = np.union1d(knots[knots > x] if upper else knots[knots < x], [x])
        return reference.integral(lambda t: reference.tail(t, upper) ** power, own) if len(own) > 1 else 0

    for level in [1e-9, 0.0123, 0.3123, 0.6123, 0.9512, 1 - 1e-9]:
        yield {"query": "quantile", "at": level, "expect": reference.quantile(level)}
    for level, upper in [(0.1123, False), (0.9912, True)]:
        edge = reference.quantile(level)
        expect = edge + side(edge, upper, 1) / (1 - level if upper else -level)
        yield {"query": "expected_shortfall", "at": level, "side": "upper" if upper else "lower", "expect": expect}
    for x in [-1, 0, 2.5, round(reference.quantile(0.97), 2)]:
        yield {"query": "cdf", "at": x, "expect": reference.tail(x)}
        yield {"query": "survival", "at": x, "expect": reference.tail(x, True)}
        yield {"query": "crps", "at": x, "expect": side(x, False, 2) + side(x, True, 2)}
    mean = side(0, True, 1) - side(0, False, 1)
    yield {"query": "mean", "expect": mean}
    if reference.is_count:
        masses = -np.diff(reference.tail(np.concatenate([[-1], knots]), True))
        yield {"query": "variance", "expect": masses @ (knots - mean) ** 2}
        yield {"query": "entropy", "expect": stats.entropy(np.maximum(masses, 0))}


def amounts():
    return affine(five(log_normal), 0, 300)


def numbers():
    return affine(five(normal), 1, 2)


for model in [
    ensemble(numbers),
    ensemble(amounts, 16),
    ensemble(lambda: affine(five(log_normal), -2, 3)),
    ensemble(lambda: affine(five(log_normal), uniform(0, 1), 3), 2),
    ensemble(lambda: affine(five(gamma), 0, 7)),
    five(lambda: gamma(1000, 20000)),
    mixture([five(normal), five(log_normal), five(gamma)]),
    ensemble(lambda: five(lambda: count(0.1))),
    ensemble(lambda: five(lambda: count(20))),
    five(lambda: count(1500, 1000, 1e5)),
    five(lambda: count(3000, 1, 30)),
    ensemble(lambda: mixture([point(0), amounts()], [0.93, 0.07])),
    ensemble(lambda: mixture([amounts(), point(500001)], [0.95, 0.05])),
    ensemble(lambda: mixture([*(point(k / 2 - 2) for k in range(12)), numbers()])),
    ensemble(lambda: mixture([point(0), point(12), five(lambda: count(10))])),
    mixture([point(2.5), point(3000), five(lambda: count(2000, 2, 30))], [0.2, 0.2, 0.6]),
    five(lambda: hurdle(gamma())),
    five(lambda: hurdle(log_normal())),
    five(lambda: hurdle(count(0.3))),
    five(lambda: hurdle(count(1000, 1))),
    hurdle(count(3)),
]:
    answers = [{**case, "expect": float(case["expect"])} for case in cases(model)]
    print(json.dumps({"distribution": model[0], "cases": answers}, separators=(",", ":")))
