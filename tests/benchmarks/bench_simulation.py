"""The simulator against its peers, as ratios in one run. Exits with 1 if a target is missed.

    python tests/benchmarks/bench_simulation.py [NAME ...]

BLAS has one thread throughout. Where the peer solves the same instance, the answers must agree.
"""

import math
import sys
import time
import tracemalloc
from dataclasses import replace
from functools import partial
from statistics import median

import numpy as np
from scipy.optimize import linprog
from sklearn.linear_model import Lasso, lars_path
from threadpoolctl import threadpool_limits

import boundcalc
from boundcalc.geometry.abilities import LpNorm
from boundcalc.simulation.design import Design, FlatBlock
from boundcalc.simulation.running.runner import run_trials
from boundcalc.simulation.samplers.methods import choose_method
from boundcalc.solvers.interpolators import least_norm
from boundcalc.solvers.lasso import lasso


def timed(work, repeats=1, clock=time.process_time):
    """The median time and the last value. Processor time is steadier on a shared machine."""
    times = []
    for _ in range(repeats):
        start = clock()
        value = work()
        times.append(clock() - start)
    return median(times), value


def spiked(n, spikes, count, variance, p):
    tail = FlatBlock.of(count=count, variance=variance)
    return Design(n, 1.0, np.ones(spikes), np.eye(spikes)[0], (tail,), LpNorm(p))


def simulate(design, trials, jobs=1, worst_cases=False):
    method = choose_method(design, worst_cases=worst_cases)
    run = run_trials(design, method, trials=trials, seed=0, jobs=jobs).trials
    assert not run.failed.any()
    return run


def draw(n, variances, seed=0):
    rng = np.random.Generator(np.random.SFC64(seed))
    matrix = rng.standard_normal((n, len(variances)))
    matrix *= np.sqrt(variances)
    return matrix, matrix[:, 0] + rng.standard_normal(n)


def junk(n, d, seed=0):
    return draw(n, np.r_[1, np.full(d - 1, 0.01)], seed)


def assert_same(weights, reference):
    assert np.abs(weights - reference).max() <= 1e-6 * np.abs(reference).max()


def gram_seconds(variances, repeats=1):
    def trial():
        matrix, target = draw(1000, variances)
        return np.linalg.solve(matrix @ matrix.T, target) @ matrix

    return timed(trial, repeats)[0]


def trial_seconds(trials, *, exact, **stated):
    """Of the whole call, planning included, with the mean checked against the prediction."""
    problem = boundcalc.problem(**stated)
    seconds, run = timed(lambda: boundcalc.simulate(problem, trials=trials, theorems="none"))
    assert (run.method, run.failures) == ("matrix-free", {})
    assert exact != bool(run.approximations)
    assert abs(run.risk.mean - run.evaluation.predicted.risk) < 5 * run.risk.stderr
    return seconds / trials


def l2_matrix_free():
    variances = np.arange(1, 10**5 + 1) ** -1.2
    grouped = trial_seconds(4000, exact=False, n=1000, spectrum="10^5: i^-1.2")
    yield "ℓ2, 10⁵: i^-1.2, n = 1,000, grouped; Gram", grouped, gram_seconds(variances), 1000
    huge = trial_seconds(4000, exact=False, n="1e9", spectrum="10^15: i^-1.1")
    yield "ℓ2, 10¹⁵: i^-1.1, n = 10⁹; the row above", huge, grouped, 1 / 2
    listed = trial_seconds(200, exact=True, n=1000, eigenvalues=variances[: 10**4])
    yield "ℓ2, 10⁴ listed, n = 1,000, exact; Gram", listed, gram_seconds(variances[: 10**4], 3), 30


def l2_spikes():
    peer = gram_seconds(np.r_[np.ones(5), np.full(10**5 - 5, 1e-5)])
    ours = timed(lambda: simulate(spiked(1000, 5, 10**5 - 5, 1e-5, 2), 10_000), 3)[0] / 10_000
    yield "ℓ2, 5 spikes, n = 1,000, d = 10⁵; Gram", ours, peer, 20_000


def l2_power_law():
    n, variances = 1000, 1 / np.arange(1, 10**5 + 1)
    design = Design(n, 1.0, variances, np.eye(1, len(variances))[0])
    ours = timed(lambda: simulate(design, 1, worst_cases=True), 3)[0]
    peer = timed(lambda: np.linalg.lstsq(*draw(n, variances)))[0]
    yield "ℓ2, streamed, n = 1,000, d = 10⁵; lstsq", ours, peer, 3
    tracemalloc.start()
    simulate(design, 1, worst_cases=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    # lstsq also copies X, so this understates the peer.
    yield "  its peak memory in MB; X alone", peak / 1e6, 8 * n * len(variances) / 1e6, 4


def against_lars(n, d, seeds):
    ours = peer = 0.0
    for seed in seeds:
        matrix, target = junk(n, d, seed)
        seconds, solution = timed(lambda x=matrix, y=target: least_norm(x, y, LpNorm(1)), 3)
        lars_seconds, path = timed(
            lambda x=matrix, y=target: lars_path(
                x, y, method="lasso", max_iter=10 * n, return_path=False
            )
        )
        assert_same(solution.weights, path[2])
        ours, peer = ours + seconds / len(seeds), peer + lars_seconds / len(seeds)
    return ours, peer


def l1_small():
    matrix, target = junk(200, 10**4)
    ours, solution = timed(lambda: least_norm(matrix, target, LpNorm(1)), 5)
    both_signs = np.hstack([matrix, -matrix])
    peer, result = timed(lambda: linprog(np.ones(2 * 10**4), A_eq=both_signs, b_eq=target))
    assert_same(solution.weights, result.x[: 10**4] - result.x[10**4 :])
    yield "ℓ1, n = 200, d = 10⁴; linprog", ours, peer, 50
    yield "ℓ1, n = 200, d = 10⁴; lars_path", *against_lars(200, 10**4, range(5)), 2


def l1_large():
    yield "ℓ1, n = 500, d = 10⁵; lars_path", *against_lars(500, 10**5, [0]), 5


def l1_on_demand():
    huge, stored = (
        timed(lambda d=d: simulate(spiked(100, 1, d, 1e-3, 1), 20, worst_cases=True))[0] / 20
        for d in (1e30, 1e5)
    )
    yield "ℓ1, n = 100, d = 10³⁰; own trial at d = 10⁵", huge, stored, 1 / 3


def exact_law_seconds(design, trials):
    """Of one trial, with its share of the scan."""
    assert choose_method(design).name == "exact-law"
    return timed(lambda: simulate(design, trials))[0] / trials


def l1_exact_law():
    ours = exact_law_seconds(spiked(200, 1, 10**4, 0.01, 1), 2000)
    yield "ℓ1, exact-law, n = 200, d = 10⁴; lars_path", ours, against_lars(200, 10**4, [0])[1], 30
    normals = timed(lambda: np.random.default_rng(0).standard_normal(10**6), 9)[0]
    ours = exact_law_seconds(spiked(10**6, 5, 2e7, 1, 1), 100)
    yield "ℓ1, exact-law, n = 10⁶; 10⁶ normals", ours, normals, 1 / 15


def ridge():
    listed = Design(300, 1.0, np.arange(1, 3001.0) ** -1.2, np.eye(1, 3000)[0])
    for name, design, trials, worst_cases in [
        ("compressed", spiked(1000, 5, 10**5, 1e-5, 2), 50_000, False),
        ("matrix-free", listed, 200, False),
        ("streamed", listed, 20, True),
    ]:
        ours, peer = (
            timed(partial(simulate, each, trials, worst_cases=worst_cases), 3)[0] / trials
            for each in (replace(design, total_penalty=0.01), design)
        )
        yield f"ridge, {name}; the interpolator", ours, peer, 1 / 1.2


def l1_lasso():
    for n, d, penalty in ((300, 1200, 0.01), (200, 10**4, 0.01), (200, 10**4, 0.001)):
        matrix, target = junk(n, d)
        model = Lasso(penalty, fit_intercept=False, tol=1e-8, max_iter=10**6)
        ours, solution = timed(partial(lasso, matrix, target, penalty), 3)
        peer = timed(partial(model.fit, matrix, target))[0]
        assert np.allclose(solution.weights, model.coef_, atol=1e-3)
        yield f"lasso at {penalty}, n = {n}, d = {d}; Lasso", ours, peer, 1 / 1.5


def linf():
    n, d = 200, 10**4
    matrix, target = junk(n, d)
    ours, solution = timed(lambda: least_norm(matrix, target, LpNorm(math.inf)), 3)
    # max s subject to Xv = sY and |v| ≤ 1 needs only bounds, and is the peer's fastest form.
    cost, bounds = np.append(np.zeros(d), -1), [(-1, 1)] * d + [(0, None)]
    equations = np.column_stack([matrix, -target])
    peer, result = timed(lambda: linprog(cost, A_eq=equations, b_eq=np.zeros(n), bounds=bounds))
    assert_same(solution.weights, result.x[:d] / result.x[d])
    yield "ℓ∞, n = 200, d = 10⁴; linprog", ours, peer, 10


def jobs():
    solved = partial(simulate, spiked(200, 1, 10**4, 0.01, 1), worst_cases=True)
    trials = round(30 * 20 / timed(partial(solved, 20))[0])
    one, two = (timed(partial(solved, trials, j), clock=time.perf_counter) for j in (1, 2))
    assert np.array_equal(one[1].risk, two[1].risk)
    yield "--jobs 2; --jobs 1 (needs two idle cores)", two[0], one[0], 1.6


def main(names):
    benchmarks = [
        l2_spikes,
        l2_matrix_free,
        l2_power_law,
        l1_small,
        l1_large,
        l1_on_demand,
        l1_exact_law,
        l1_lasso,
        ridge,
        linf,
        jobs,
    ]
    by_name = {benchmark.__name__: benchmark for benchmark in benchmarks}
    if set(names) - set(by_name):
        sys.exit(f"Choose from: {', '.join(by_name)}")
    print(f"{'work; peer':46}{'ours':>10}{'peer':>10}{'ratio':>13}{'target':>11}")
    missed = False
    with threadpool_limits(1):
        for name in names or by_name:
            for label, ours, peer, target in by_name[name]():
                met = peer / ours >= target
                missed |= not met
                figures = f"{ours:10.3g}{peer:10.3g}{peer / ours:13,.1f}{target:11,.2f}"
                print(f"{label:46}{figures}{'' if met else '  MISSED'}", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
