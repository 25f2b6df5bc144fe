"""Writes cases for `mixden query`, with expected values from mpmath and SciPy.

python make_query_cases.py [SEED [ROUNDS]] > queries.jsonl
"""

import json
import math
import sys

import mpmath as mp
import numpy as np
from scipy import integrate, optimize, special, stats

mp.mp.dps = 50
rng = np.random.default_rng(int(sys.argv[1]) if len(sys.argv) > 1 else 0)


def emit(form, query, expect, at=None, rtol=1e-8, atol=1e-10, **more):
    value = np.asarray(expect, dtype=float)
    case = {"distribution": form, "query": query, **({} if at is None else {"at": at}), **more}
    case |= {"expect": value.tolist() if np.isfinite(value).all() else str(value), "rtol": rtol, "atol": atol}
    print(json.dumps(case))


def short(x):
    return float(f"{x:.4g}")


def size(low, high):
    return short(math.exp(rng.uniform(math.log(low), math.log(high))))


def form(family, **fields):
    return {"family": family, **fields}


def area(function, points):
    pieces = zip(points, points[1:], strict=False)
    return sum(integrate.quad(function, a, b, epsabs=1e-13, epsrel=1e-11, limit=200)[0] for a, b in pieces)


def continuous():
    loc, scale, a, b = short(rng.normal() * 3), size(0.2, 5), size(0.6, 20), size(1.2, 20)
    low, high = short(loc + scale * 0.5), short(loc + scale * 3)
    normal = form("normal", loc=loc, scale=scale)
    return [
        (normal, stats.norm(loc, scale)),
        (form("logistic", loc=loc, scale=scale), stats.logistic(loc, scale)),
        (form("laplace", loc=loc, scale=scale), stats.laplace(loc, scale)),
        (form("gumbel", loc=loc, scale=scale), stats.gumbel_r(loc, scale)),
        (form("student_t", df=a + 2, loc=loc, scale=scale), stats.t(a + 2, loc, scale)),
        (form("uniform", low=low, high=high), stats.uniform(low, high - low)),
        (form("log_normal", loc=loc, scale=0.7), stats.lognorm(0.7, scale=math.exp(loc))),
        (form("gamma", concentration=a, rate=scale), stats.gamma(a, scale=1 / scale)),
        (form("exponential", rate=scale), stats.expon(scale=1 / scale)),
        (form("weibull", concentration=a, scale=scale), stats.weibull_min(a, scale=scale)),
        (form("beta", alpha=a, beta=b), stats.beta(a, b)),
        (form("von_mises", loc=loc, concentration=a), stats.vonmises_line(a, loc)),
        (
            form("truncated", base=normal, low=low, high=high),
            stats.truncnorm((low - loc) / scale, (high - loc) / scale, loc, scale),
        ),
        (form("transformed", bijector="exp", base=form("normal", loc=1, scale=0.9)), stats.lognorm(0.9, scale=math.e)),
        (
            form("transformed", bijector="sigmoid", base=form("normal", loc=0.5, scale=0.8)),
            stats.johnsonsb(-0.5 / 0.8, 1 / 0.8),
        ),
        (
            form("affine", shift=loc, scale=-scale, base=form("gumbel", loc=0, scale=1)),
            stats.gumbel_l(loc, scale),
        ),
    ]


def scalar_queries(f, d):
    x, p = short(d.ppf(rng.uniform(0.2, 0.8))), short(rng.uniform(0.05, 0.95))
    points = [d.support()[0], *d.ppf([1e-4, 0.05, 0.5, 0.95, 1 - 1e-4]), d.support()[1]]
    left, right = [t for t in points if t < x] + [x], [x] + [t for t in points if t > x]
    emit(f, "log_prob", d.logpdf(x), x)
    emit(f, "survival", d.sf(x), x)
    emit(f, "quantile", d.ppf(p), p, rtol=1e-7)
    mean = area(lambda t: t * d.pdf(t), points)
    emit(f, "mean", mean)
    emit(f, "variance", area(lambda t: (t - mean) ** 2 * d.pdf(t), points))
    emit(f, "entropy", area(lambda t: special.entr(d.pdf(t)), points))
    emit(f, "crps", area(lambda t: d.cdf(t) ** 2, left) + area(lambda t: d.sf(t) ** 2, right), x)
    emit(f, "expected_shortfall", area(lambda t: t * d.pdf(t), right) / d.sf(x), d.cdf(x), rtol=1e-7)
    emit(f, "expected_shortfall", area(lambda t: t * d.pdf(t), left) / d.cdf(x), d.cdf(x), rtol=1e-7, side="lower")
    return points


def divergences():
    for (f, d), (g, e) in zip(continuous(), continuous(), strict=True):
        points = scalar_queries(f, d)
        if f["family"] in ("normal", "laplace", "student_t", "log_normal", "gamma", "exponential", "beta"):
            points = sorted([*(t for t in points if np.isfinite(t)), d.ppf(1e-16), d.isf(1e-16), e.median()])
            ratio = area(lambda t, d=d, e=e: d.pdf(t) * (d.logpdf(t) - e.logpdf(t)), points)
            emit(f, "kl_divergence", ratio, other=g, rtol=1e-7)


def counts():
    k = np.arange(5000)
    rate, r, n, p = size(0.5, 60), size(0.5, 9), int(rng.integers(3, 90)), short(rng.uniform(0.1, 0.9))
    poisson, mass = form("poisson", rate=rate), stats.poisson(rate).pmf(k)
    for f, pmf in [
        (poisson, mass),
        (form("negative_binomial", mean=rate, dispersion=r), stats.nbinom(r, r / (r + rate)).pmf(k)),
        (form("binomial", trials=n, prob=p), stats.binom(n, p).pmf(k)),
        (form("bernoulli", prob=p), stats.bernoulli(p).pmf(k)),
        (form("categorical", probs=[0.25, 0.625, 0, 0.125]), np.pad([0.25, 0.625, 0, 0.125], (0, 4996))),
        (form("zero_inflated", prob=p, base=poisson), p * (k == 0) + (1 - p) * mass),
        (form("hurdle", prob=p, base=poisson), np.where(k == 0, p, (1 - p) * mass / (1 - mass[0]))),
    ]:
        cdf, level = np.cumsum(pmf), short(rng.uniform(0.05, 0.95)) + 1e-6
        x = int(np.searchsorted(cdf, level))
        emit(f, "log_prob", math.log(pmf[x]), x)
        emit(f, "cdf", cdf[x], x + 0.5)
        emit(f, "quantile", x, level)
        emit(f, "variance", pmf @ (k - pmf @ k) ** 2)
        emit(f, "entropy", special.entr(pmf).sum())
        emit(f, "crps", ((cdf - (k >= x)) ** 2).sum(), x)
        emit(f, "expected_shortfall", k @ np.clip(cdf - level, 0, pmf) / (1 - level), level, rtol=1e-7, atol=1e-7)
        other = special.xlogy(pmf, pmf).sum() - pmf @ stats.poisson(7).logpmf(k)
        emit(f, "kl_divergence", other, other=form("poisson", rate=7))


def far_tail(f, x, log_density, start, end, width):
    """`start` is the point, and `end` the end of the support, on the scale of `log_density`."""
    sign = 1 if end > start else -1
    top = log_density(start)
    steps = [start + sign * width * 4**i for i in range(-2, 30)]
    points = sorted([start, *(t for t in steps if sign * (end - t) > 0), end])
    value = top + mp.log(mp.quad(lambda t: mp.exp(log_density(t) - top), points))
    emit(f, "log_survival" if sign > 0 else "log_cdf", value, x, rtol=1e-9)


def far_tails():
    for z in (-40, -5, -1, 3, 6, 300):
        a, b = mp.mpf(size(2e3, 1e9)), mp.mpf(size(2e3, 1e6))
        end = mp.inf if z > 0 else 0

        def gamma(t, a):
            return (a - 1) * mp.log(t) - t - mp.loggamma(a)

        def beta(t, a, b):
            return (a - 1) * mp.log(t) + (b - 1) * mp.log1p(-t) - mp.log(mp.beta(a, b))

        x = float(round(a + z * mp.sqrt(a)))
        f = form("gamma", concentration=float(a), rate=1)
        emit(f, "log_prob", gamma(mp.mpf(x), a), x, rtol=1e-10)
        far_tail(f, x, lambda t, a=a: gamma(t, a), mp.mpf(x), end, mp.sqrt(a) / abs(z))
        width = mp.sqrt(a * b / (a + b) ** 3)
        y = float(a / (a + b) + min(z, 30) * width)
        f = form("beta", alpha=float(a), beta=float(b))
        far_tail(f, y, lambda t, a=a, b=b: beta(t, a, b), mp.mpf(y), int(z > 0), width / abs(z))
        df = mp.mpf(size(0.1, 1e15))
        peak = -mp.log(mp.sqrt(df) * mp.beta(df / 2, 0.5))
        f = form("student_t", df=float(df), loc=0, scale=1)
        if df < 1000:
            emit(f, "log_cdf", mp.log(mp.betainc(df / 2, 0.5, 0, df / (df + z * z), True) / 2), -abs(z), rtol=1e-9)
        else:
            far_tail(
                f, z, lambda t, n=df, c=peak: c - (n + 1) / 2 * mp.log1p(t * t / n), mp.mpf(z), z * mp.inf, 1 / abs(z)
            )
        kappa, angle = size(0.1, 1e5), short(rng.uniform(-3, 0))
        norm = mp.log(2 * mp.pi * mp.besseli(0, kappa))
        f = form("von_mises", loc=0, concentration=kappa)
        far_tail(f, angle, lambda t, k=kappa, c=norm: k * mp.cos(t) - c, mp.mpf(angle), -mp.pi, 1 / (1 + kappa))


def mixtures():
    parts = [continuous()[i] for i in rng.choice([0, 0, 1, 3, 4, 7], 3)]
    weights = [0.5, 0.3125, 0.1875]
    f = form("mixture", weights=weights, components=[g for g, _ in parts])

    def total(method, x):
        return sum(w * getattr(d, method)(x) for w, (_, d) in zip(weights, parts, strict=True))

    grid = np.linspace(min(d.ppf(1e-4) for _, d in parts) - 1, max(d.ppf(1 - 1e-4) for _, d in parts), 200001)
    heights = total("pdf", grid)
    peaks = [
        optimize.minimize_scalar(
            lambda x: -total("pdf", x), bounds=(grid[i], grid[i + 2]), method="bounded", options={"xatol": 1e-10}
        )
        for i in np.flatnonzero((heights[1:-1] > heights[:-2]) & (heights[1:-1] > heights[2:]))
    ]
    emit(f, "modes", [peak.x for peak in sorted(peaks, key=lambda peak: peak.fun)], rtol=1e-6, atol=1e-6)
    level = heights[heights > 0].mean() / 2
    crossings = np.flatnonzero(np.diff(heights > level))
    ends = np.reshape(
        [optimize.brentq(lambda x: total("pdf", x) - level, grid[i], grid[i + 1]) for i in crossings], (-1, 2)
    )
    emit(f, "highest_density_region", ends, np.diff(total("cdf", ends)).sum(), rtol=1e-7, atol=1e-7)
    x = short(rng.normal())
    emit(f, "responsibilities", [w * d.pdf(x) / total("pdf", x) for w, (_, d) in zip(weights, parts, strict=True)], x)


def vectors():
    loc, y = rng.normal(size=(2, 4)).round(2)
    factor = np.tril(rng.normal(size=(4, 4)).round(2), -1) + np.diag(rng.uniform(0.5, 2, 4).round(2))
    diagonal, low_rank = rng.uniform(0.5, 2, 4).round(2), rng.normal(size=(4, 2)).round(2)
    full, thin = factor @ factor.T, np.diag(diagonal**2) + low_rank @ low_rank.T
    normal = form("multivariate_normal", loc=loc.tolist(), scale_tril=factor.tolist())
    reduced = form(
        "multivariate_normal_low_rank", loc=loc.tolist(), scale_diag=diagonal.tolist(), scale_factor=low_rank.tolist()
    )
    for f, scatter, family, inflation in [
        (normal, full, stats.multivariate_normal, 1),
        (reduced, thin, stats.multivariate_normal, 1),
        (
            normal | {"family": "multivariate_student_t", "df": 5},
            full,
            lambda m, s: stats.multivariate_t(m, s, 5),
            5 / 3,
        ),
    ]:
        whole, part = family(loc, scatter), family(loc[1::2], scatter[1::2, 1::2]).logpdf(y[1::2])
        some = [None, y[1], None, y[3]]
        emit(f, "log_prob", whole.logpdf(y), y.tolist())
        emit(f, "log_prob", part, some)
        emit(form("marginal", base=f, coordinates=[1, 3]), "log_prob", part, y[1::2].tolist())
        emit(form("conditional", base=f, given=some), "log_prob", whole.logpdf(y) - part, y[::2].tolist())
        emit(f, "covariance", scatter * inflation)
        emit(f, "entropy", whole.entropy())
    ratio = np.linalg.solve(thin, full)
    emit(normal, "kl_divergence", (np.trace(ratio) - 4 - np.linalg.slogdet(ratio)[1]) / 2, other=reduced)
    a = rng.uniform(0.5, 9, 3).round(2)
    f = form("dirichlet", concentration=a.tolist())
    emit(f, "entropy", stats.dirichlet(a).entropy())
    emit(f, "covariance", stats.dirichlet(a).cov())
    emit(f, "log_prob", stats.beta(a[1], a[0] + a[2]).logpdf(0.3), [None, 0.3, None])


for _ in range(int(sys.argv[2]) if len(sys.argv) > 2 else 1):
    for write in (divergences, counts, far_tails, mixtures, mixtures, mixtures, vectors):
        write()
