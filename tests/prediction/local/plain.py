"""Trials with a full design matrix, by numpy and scipy alone."""

import numpy as np
from scipy import optimize

NOISES = {
    "gaussian": lambda generator, size: generator.normal(size=size),
    "rademacher": lambda generator, size: generator.choice([-1.0, 1.0], size),
    "uniform": lambda generator, size: generator.uniform(-1, 1, size) * 3**0.5,
    "laplace": lambda generator, size: generator.laplace(size=size) / 2**0.5,
    "student:5": lambda generator, size: generator.standard_t(5, size) * 0.6**0.5,
    "subgaussian:1": lambda generator, size: generator.normal(size=size),
}


def samples(variances, signal, n, trials, noise="gaussian", sigma=1):
    generator = np.random.default_rng(0)
    for _ in range(trials):
        x = generator.normal(size=(n, len(variances))) * np.sqrt(variances)
        yield x, x @ signal + sigma * NOISES[noise](generator, n)


def least_norm(x, y, p):
    if p == 2:
        return x.T @ np.linalg.solve(x @ x.T, y)
    d = x.shape[1]
    if p == 1:
        parts = optimize.linprog(np.ones(2 * d), A_eq=np.hstack([x, -x]), b_eq=y).x
        return parts[:d] - parts[d:]
    if p == np.inf:  # the largest multiple of y that the unit cube reaches
        bounds = [(-1, 1)] * d + [(0, None)]
        cost = np.r_[np.zeros(d), -1]
        found = optimize.linprog(cost, A_eq=np.c_[x, -y], b_eq=0 * y, bounds=bounds).x
        return found[:d] / found[d]
    q = p / (p - 1)

    def primal(dual):
        return np.sign(x.T @ dual) * abs(x.T @ dual) ** (q - 1)

    def cost(dual):
        return (abs(x.T @ dual) ** q).sum() / q - y @ dual, x @ primal(dual) - y

    return primal(optimize.minimize(cost, y / d, jac=True, method="L-BFGS-B", tol=1e-10).x)


def worst_isotropic_distance(x, least, signal, radius):
    """Of the interpolators in an ℓ2 ball from w*, for Σ = I."""
    unseen = signal - least_norm(x, x @ signal, 2)
    reach = np.sqrt(max(radius**2 - least @ least, 0)) + np.linalg.norm(unseen)
    return np.hypot(np.linalg.norm(least - signal + unseen), reach)
