"""The held-out error and the fitted model against rows outside the file, and their cost.

Run: python tests/benchmarks/bench_data.py [accuracy] [speed]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits
from timing import BOUNDCALC, compare, compile_package

import boundcalc

PIXELS, DIGIT = load_digits(return_X_y=True)
PARITY = np.where(DIGIT % 2, 1.0, -1.0)


def relu(rng):
    return np.maximum(PIXELS / 16 @ rng.standard_normal((64, 2000)), 0) / 45, PARITY


def fourier(rng):
    weights, phases = rng.standard_normal((64, 4000)), rng.uniform(0, 2 * np.pi, 4000)
    return np.cos(PIXELS @ weights / 20 + phases) / 45, PARITY


def pixels(rng):
    return PIXELS, PARITY


def power_law(rng, rows=1800, d=1500):
    variances = 1 / np.arange(1, d + 1)
    features = rng.standard_normal((rows, d)) * variances**0.5
    signal = rng.standard_normal(d) * variances**0.25
    return features, features @ signal + 0.5 * rng.standard_normal(rows)


# The population, the rows in a file, how many files, and the values of n.
CASES = [
    (relu, 300, 8, (10, 30, 100, 300)),
    (relu, 1200, 3, (300, 800, 1200)),
    (fourier, 800, 3, (400, 800)),
    (pixels, 1200, 12, (30, 200, 1200)),
    (power_law, 300, 8, (10, 30, 100, 300)),
]


def ridge_errors(rows, response, train, test, alphas):
    """With an intercept, from the rows' inner products. A zero alpha gives the least norm."""
    centre, mean = rows[train].mean(axis=0), response[train].mean()
    fitted = rows[train] - centre
    values, vectors = np.linalg.eigh(fitted @ fitted.T)
    values, vectors = values[kept := values > 1e-11 * values[-1]], vectors[:, kept]
    duals = vectors @ (((response[train] - mean) @ vectors)[:, None] / (values[:, None] + alphas))
    predicted = mean + (rows[test] - centre) @ (fitted.T @ duals)
    return np.mean((predicted - response[test, None]) ** 2, axis=0)


def figures(rows, response, size, counts, rng):
    """For each n: the real, measured and modelled error, and the real error of ridge at the
    printed penalty and at the best one."""
    inside, outside = np.split(rng.permutation(len(rows)), [size])
    stated = boundcalc.problem(data=rows[inside], response=response[inside])
    for n in counts:
        prediction = boundcalc.predict(boundcalc.problem(stated, n=n))
        measured = prediction.held_out
        alphas = np.r_[0, measured.tuned_alpha, rows.var(axis=0).sum() * np.logspace(-4, 3, 43)]
        draws = max(1, 1000 // n) * (20 if rows.shape[1] < n < size / 2 else 1)  # heavy tails
        trains = [rng.choice(inside, n, replace=False) for _ in range(draws)]
        real = np.mean([ridge_errors(rows, response, t, outside, alphas) for t in trains], axis=0)
        yield real[0], measured.error.mean, prediction.risk, real[1], real.min()


def accuracy():
    print(f"{'':24} {'n':>5} {'real':>7} {'measured':>9} {'model':>7} {'penalty':>8}")
    met = []
    for population, size, files, counts in CASES:
        rng = np.random.default_rng(0)
        rows, response = population(rng)
        runs = [list(figures(rows, response, size, counts, rng)) for _ in range(files)]
        for n, (real, measured, model, tuned, best) in zip(counts, np.mean(runs, 0), strict=True):
            misses = np.array([measured / real, model / real, tuned / best]) - 1
            met.append(all(abs(misses) <= (0.12, 0.25, 0.03)))
            shares = "{:+9.0%} {:+7.0%} {:+8.1%}".format(*misses)
            label = f"{population.__name__}, {size} rows"
            print(f"{label:24} {n:5} {real:7.3f} {shares}  {'ok' if met[-1] else 'MISSED'}")
    return all(met)


def speed():
    compile_package()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "rows.npy"
        np.save(path, np.column_stack(power_law(np.random.default_rng(0), 2000, 4000)))
        code = f"import numpy as n; n.linalg.svd(n.load({str(path)!r}), full_matrices=False)"
        peer = [sys.executable, "-c", code]
        command = [*BOUNDCALC, "predict", "--data", path, "--response", "-1"]
        met = [
            compare(
                f"predict on 2,000 × 4,000, n = {n}", [*command, "-n", n], peer, most=4, repeats=1
            )
            for n in ("2000", "1900", "500")
        ]
        return compare("its memory", command, peer, most=2, memory=True, repeats=1) and all(met)


if __name__ == "__main__":
    parts = [part for part in (accuracy, speed) if part.__name__ in sys.argv or not sys.argv[1:]]
    met = [part() for part in parts]
    sys.exit(0 if all(met) else 1)
