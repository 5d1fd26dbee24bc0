"""Plain dense simulation: X is drawn in full, and every problem goes to a general solver."""

import numpy as np
from scipy.linalg import null_space
from scipy.optimize import brentq, linprog
from scipy.stats import ks_2samp

from boundcalc.geometry.abilities import LpNorm
from boundcalc.simulation.design import Design, Eigenbasis, FlatBlock
from boundcalc.simulation.running.runner import run_trials
from boundcalc.simulation.samplers.methods import choose_method


def design_of(n, variances, signal=(1.0,), blocks=(), sigma=1.0, p=2.0, basis=None, penalty=0):
    """`blocks` holds (count, variance) pairs."""
    variances = np.array(variances, dtype=float)
    signal = np.pad(np.array(signal, dtype=float), (0, len(variances) - len(signal)))
    flat = tuple(FlatBlock.of(count=count, variance=variance) for count, variance in blocks)
    norm, basis = LpNorm(p), Eigenbasis(basis)
    return Design(n, sigma, variances, signal, flat, norm, basis, total_penalty=n * penalty)


def trials_of(design, trials, *, method=None, radii=(), seed=1):
    """With `method`, the sampler that is chosen for worst cases must be that one."""
    chosen = choose_method(design, worst_cases=True)
    assert method in (None, chosen.name)
    found = run_trials(design, chosen, trials=trials, seed=seed, radii=radii).trials
    assert not found.failed.any(), set(found.failure)
    return found


def expanded(design):
    """The diagonal of Σ and w*, with every block written out."""
    flat = [np.full(int(block.count), block.variance) for block in design.blocks]
    variances = np.concatenate([design.variances, *flat])
    return variances, np.pad(design.signal, (0, len(variances) - design.listed))


def draw(rng, n, variances, signal, sigma=1.0):
    matrix = rng.standard_normal((n, len(variances))) * np.sqrt(variances)
    return matrix, matrix @ signal + sigma * rng.standard_normal(n)


def highs_l1(matrix, target):
    d = matrix.shape[1]
    result = linprog(np.ones(2 * d), A_eq=np.hstack([matrix, -matrix]), b_eq=target)
    assert result.success
    return result.x[:d] - result.x[d:]


def highs_linf(matrix, target):
    """max s subject to Xv = sY and |v| ≤ 1, which is the form that HiGHS solves fastest."""
    n, d = matrix.shape
    result = linprog(
        np.append(np.zeros(d), -1),
        A_eq=np.column_stack([matrix, -target]),
        b_eq=np.zeros(n),
        bounds=[(-1, 1)] * d + [(0, None)],
    )
    assert result.success
    return result.x[:d] / result.x[d]


def worst_on_null_space(matrix, target, variances, signal, radius):
    """sup ‖w − w*‖²_Σ over an ℓ2 ball, from a basis of the null space and its eigenvalues."""
    least = np.linalg.lstsq(matrix, target)[0]
    room = radius**2 - least @ least
    if room < 0:
        return np.nan
    basis = null_space(matrix)
    values, vectors = np.linalg.eigh(basis.T @ (variances[:, None] * basis))
    pull = vectors.T @ basis.T @ (variances * (least - signal))
    gaps = values[-1] - values

    def overshoot(log_shift):
        return np.sum((pull / (gaps + np.exp(log_shift))) ** 2) - room

    floor = np.log(1e-12 * values[-1])
    shift = np.exp(brentq(overshoot, floor, 50, xtol=1e-14) if overshoot(floor) > 0 else floor)
    step = pull / (gaps + shift)
    # In the hard case the room that is left goes to the top eigenvector.
    step[-1] = np.copysign(np.sqrt(max(room - step[:-1] @ step[:-1], 0)), step[-1])
    return variances @ (least + basis @ vectors @ step - signal) ** 2


def plain_l2(design, trials, radius=None, seed=2):
    """Columns of risk, norm and, with a radius, worst risk."""
    rng = np.random.default_rng(seed)
    variances, signal = expanded(design)
    rows = []
    for _ in range(trials):
        matrix, target = draw(rng, design.n, variances, signal, design.sigma)
        weights = np.linalg.lstsq(matrix, target)[0]
        if design.total_penalty:
            gram = matrix.T @ matrix + design.total_penalty * np.eye(len(signal))
            weights = np.linalg.solve(gram, matrix.T @ target)
        rows.append(
            [design.sigma**2 + variances @ (weights - signal) ** 2, np.linalg.norm(weights)]
        )
        if radius is not None:
            worst = worst_on_null_space(matrix, target, variances, signal, radius)
            rows[-1].append(design.sigma**2 + worst)
    return np.array(rows).T


def agreement(first, second):
    """The two-sample Kolmogorov-Smirnov p-value. An empty ball counts as a worst risk of 0."""
    return ks_2samp(np.nan_to_num(first), np.nan_to_num(second), method="asymp").pvalue
