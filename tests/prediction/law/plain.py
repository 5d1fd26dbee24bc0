"""Fits on plainly drawn data, and the mixture's weight, by numpy alone."""

from itertools import combinations, product

import numpy as np
from scipy import stats


def ridge_fits(x, y, total_penalty):
    """By the singular values, so that a huge spike costs no digits."""
    left, values, right = np.linalg.svd(x, full_matrices=False)
    along = np.einsum("tni,tn->ti", left, y) * values / (values**2 + total_penalty)
    return np.einsum("ti,tid->td", along, right)


def lasso_fits(x, y, total_penalty):
    """The best of the stationary points on every support and with every sign."""
    trials, n, d = x.shape
    best = np.zeros((trials, d))
    least = (y**2).sum(1) / 2 if total_penalty else np.full(trials, np.inf)
    for size in range(1, min(n, d) + 1) if total_penalty else [n]:
        patterns = list(product((-1.0, 1.0), repeat=size)) if total_penalty else [np.zeros(n)]
        for support in map(list, combinations(range(d), size)):
            columns = x[:, :, support]
            inverse = np.linalg.pinv(columns)
            for signs in patterns:
                shifted = y - total_penalty * np.einsum("tkn,k->tn", inverse, signs)
                w = np.einsum("tkn,tn->tk", inverse, shifted)
                cost = abs(w).sum(1)
                if total_penalty:
                    residuals = np.einsum("tnk,tk->tn", columns, w) - y
                    cost = (residuals**2).sum(1) / 2 + total_penalty * cost
                better = cost < least
                least[better], best[better] = cost[better], 0
                best[np.ix_(better, support)] = w[better]
    return best


def excess_risks(norm, variances, signal, n, sigma, penalty, trials):
    random, variances = np.random.default_rng(0), np.array(variances, dtype=float)
    x = random.normal(size=(trials, n, len(variances))) * np.sqrt(variances)
    y = x @ signal + sigma * random.normal(size=(trials, n))
    fits = (ridge_fits if norm == "l2" else lasso_fits)(x, y, n * penalty)
    return (fits - signal) ** 2 @ variances


def weighted_excess(norm, variances, signal, n, sigma, penalty, gamma, theta):
    """One draw of the denoiser for each γ and θ: its excess risk, and its weight in the law."""
    random, deviations = np.random.default_rng(1), np.sqrt(variances)
    h = random.normal(size=(len(gamma), len(variances)))
    a = deviations * signal / gamma[:, None]
    if norm == "l2":
        kept = deviations**2 / (deviations**2 + theta[:, None])
        y, b = kept * (h + a) - a, random.random(h.shape) < kept
    else:
        threshold = (theta / gamma)[:, None] / deviations
        y, b = h - np.clip(h + a, -threshold, threshold), abs(h + a) > threshold
    x, c, ell = h - y, (sigma / gamma) ** 2, n * penalty / theta
    u, q, m = c + (y * y).sum(1), (x * y).sum(1) + ell - c, n - b.sum(1)
    bracket = (u - (b * y * y).sum(1)) * (m + (b * x * x).sum(1)) + (b * x * y).sum(1) ** 2
    weight = 2 * stats.norm.pdf(q, scale=np.sqrt(c)) * stats.poisson.pmf(m, ell) * bracket
    return gamma**2 * (y * y).sum(1), weight
