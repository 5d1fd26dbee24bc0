"""The sums of docs/theory/local-bounds.md, by a route that shares no code with boundcalc.

Flat blocks have closed forms at 200 digits. Other blocks, and other p, are integrated over H.
"""

import itertools
import math
from dataclasses import dataclass

import mpmath
import numpy as np
import sympy

mp = mpmath.MPContext()
mp.dps = 200
INDEX = sympy.Symbol("i")
PLACES, WEIGHTS = np.polynomial.legendre.leggauss(16)
GREGORY = [1 / 2, -1 / 12, 1 / 24, -19 / 720, 3 / 160, -863 / 60480, 275 / 24192, -33953 / 3628800]
# The means of I, A and C, their variances, E⟨x, μ⟩ and E|rx|^q, with C in units of ω.
NAMES = ("I", "A", "C", "var I", "var A", "var C", "pull", "dual")


@dataclass
class Block:
    """Numbers if it is flat, and else arrays, in which `count` is a rule for the sum."""

    count: object
    variance: object
    signal: object
    flat_count: object = None  # its length, if the variance is flat and the signal is not

    @property
    def is_flat(self):
        return not isinstance(self.count, np.ndarray)

    def arrays(self):
        parts = self.count, self.variance, self.signal
        return [np.array([part], object) for part in parts] if self.is_flat else parts


def listed(variances, signal):
    return [Block(np.ones(len(variances)), np.asarray(variances), np.asarray(signal))]


def _exact(formula):
    return mp.mpf(str(sympy.N(formula, mp.dps)))


def _ends(text, n):
    end = mp.zero
    for part in text.split(";"):
        count, value = (
            sympy.sympify(side, {"n": sympy.Integer(n), "inf": sympy.oo, "i": INDEX}, rational=True)
            for side in part.split(":")
        )
        size = mp.inf if count == sympy.oo else _exact(count)
        end += mp.floor(size) if size < 1e100 else size
        yield end, value


def _rule(first, last):
    """Indices and weights: every term of a short sum, and Gregory's formula for a long one."""
    if last - first < 1500:
        return np.arange(first, last + 1), np.ones(int(last - first) + 1)
    ends = np.zeros(len(GREGORY))
    for order, factor in enumerate(GREGORY):
        ends[: order + 1] += [
            factor * (-1) ** (order - j) * math.comb(order, j) for j in range(order + 1)
        ]
    steps, start = np.arange(len(ends)), first + 200
    parts = [(np.arange(first, start), np.ones(200)), (start + steps, ends)]
    if last < math.inf:
        parts.append((last - steps, ends))
    logs = math.log(start) + np.concatenate([np.arange(0, 60, 0.75), np.arange(60, 500, 10)])
    logs = np.append(logs[logs < math.log(last)], [math.log(last)] if last < math.inf else [])
    widths = np.diff(logs)[:, None] / 2
    indices = np.exp(logs[:-1, None] + widths * (PLACES + 1))
    parts.append((indices.ravel(), (indices * widths * WEIGHTS).ravel()))
    return (np.concatenate(side) for side in zip(*parts, strict=True))


def blocks_of(spectrum, signal, n):
    """The spectrum's blocks, cut where a block of the signal ends."""
    variances, signals = list(_ends(spectrum, n)), [*_ends(signal, n), (mp.inf, sympy.S.Zero)]
    cuts = sorted({0} | {end for end, _ in variances + signals if end <= variances[-1][0]})
    blocks = []
    for before, last in itertools.pairwise(cuts):
        formulas = [next(f for end, f in side if end >= last) for side in (variances, signals)]
        if last - before == 1:
            formulas = [formula.subs(INDEX, int(last)) for formula in formulas]
        if not any(formula.has(INDEX) for formula in formulas):
            blocks.append(Block(last - before, *map(_exact, formulas)))
            continue
        indices, weights = _rule(float(before + 1), float(last))
        values = (sympy.lambdify(INDEX, f, "numpy")(indices) + 0 * indices for f in formulas)
        blocks.append(Block(weights, *values, None if formulas[0].has(INDEX) else last - before))
    return [block for block in blocks if not block.is_flat or block.variance]


def _tail(t):
    """Pr(H > t), also where mpmath's erfc gives up."""
    if abs(t) < 1e4 or abs(t) == mp.inf:
        return mp.ncdf(-t)
    if t < 0:
        return 1 - _tail(-t)
    return mp.npdf(t) / t * mp.fsum(mp.fac2(2 * k - 1) / (-t * t) ** k for k in range(25))


def _truncated(low, high):
    """E Hᵏ on an interval, for k up to 4."""
    if low + high < 0:
        return [(-1) ** k * moment for k, moment in enumerate(_truncated(-high, -low))]
    moments = [_tail(low) - _tail(high)]
    edges = [(t, sign * mp.npdf(t)) for t, sign in ((low, 1), (high, -1)) if mp.isfinite(t)]
    for k in range(1, 5):
        edge = mp.fsum(t ** (k - 1) * density for t, density in edges)
        moments.append(edge + ((k - 1) * moments[k - 2] if k > 1 else 0))
    return moments


def _piecewise(p, r, mu):
    """For ℓ1 and ℓ∞, y and |ω| are linear in H on each of three intervals."""
    edge = min(1 / r if p == 1 else r, mp.mpf(1e200))
    low, high = -edge - mu, edge - mu
    if p == 1:  # each piece has y, |ω| and |rx|, as a value at 0 and a slope
        pieces = [
            (-mp.inf, low, (edge, 1), (low / r, -1 / r), (0, 0)),
            (low, high, (-mu, 0), (0, 0), (0, 0)),
            (high, mp.inf, (-edge, 1), (-high / r, 1 / r), (0, 0)),
        ]
    else:
        pieces = [
            (-mp.inf, low, (low, 0), (0, 0), (r * low, -r)),
            (low, high, (0, 1), (0, 0), (0, 0)),
            (high, mp.inf, (high, 0), (0, 0), (-r * high, r)),
        ]
    totals = np.zeros(len(NAMES), object)
    for start, end, y, size, dual in pieces:
        if edge < 1e-100 and (start, end) == (low, high):  # too narrow for a difference
            moments = [2 * edge * mp.npdf(mu) * (-mu) ** k for k in range(5)]
        else:
            moments = _truncated(start, end)
        y, size = np.array(y, object), np.array(size, object)
        terms = [np.array([0, *y], object), np.convolve(y, y), size]
        terms += [np.convolve(term, term) for term in terms]
        terms += [[-mu * y[0], mu * (1 - y[1])], dual]
        totals += [mp.fdot(term, moments) for term in terms]
    totals[3:6] = [max(var, 0) for var in totals[3:6] - totals[:3] ** 2]
    return totals


def _ridge(r, mu):
    kept, lost = r * r / (1 + r * r), 1 / (1 + r * r)
    bias, gain = (lost * mu) ** 2, kept * lost
    means = [kept, kept**2 + bias, gain * (1 + mu**2)]
    spreads = [2 * kept**2 + bias, 2 * kept**4 + 4 * kept**2 * bias, gain**2 * (2 + 4 * mu**2)]
    return [*means, *spreads, lost * mu**2, means[2]]


def _split(p, r, size):
    """size = r·ω + x, with r·x = ω^(p − 1). Gives r·ω and x, each without a subtraction."""
    if p in (1, math.inf):
        clipped = np.minimum(size, 1 / r if p == 1 else r)
        return (size - clipped, clipped) if p == 1 else (clipped, size - clipped)
    log_r, log_size = np.log(r), np.log(np.maximum(size, 1e-300))
    log = np.minimum(log_size - log_r, (log_size + log_r) / (p - 1))
    for _ in range(100):  # Newton's method falls to the root of a convex function
        kept, left = np.exp(log + log_r - log_size), np.exp((p - 1) * log - log_r - log_size)
        step = np.log(kept + left) * (kept + left) / (kept + (p - 1) * left)
        log = log - step
        if abs(step).max() < 1e-10:
            return np.exp(log + log_r), np.exp((p - 1) * log - log_r)
    raise ArithmeticError("Newton's method did not settle")


def _integrated(p, r, mu):
    r, mu = r[:, None], abs(mu)[:, None]
    kinks = 1 / r if p == 1 else r if p == math.inf else 4.0 ** -np.arange(15) + 0 * r
    if 1 < p < 1.2:  # nearly a threshold
        near = 0.7 ** np.arange(25)
        turn = np.minimum(r ** (p / (p - 2)), 1e100)
        kinks = np.hstack([kinks, turn * (1 + near), turn * (1 - near)])
    edges = np.hstack([np.arange(-18, 19, 2) + 0 * r, -mu, kinks - mu, -kinks - mu])
    edges = np.sort(np.clip(edges, -18, 18))
    widths = np.diff(edges)[..., None] / 2
    h = (edges[:, :-1, None] + widths * (PLACES + 1)).reshape(len(r), -1)
    mass = (widths * WEIGHTS).reshape(len(r), -1) * np.exp(-h * h / 2)
    mass /= mass.sum(1, keepdims=True)
    kept, left = _split(p, r, abs(mu + h))
    x = np.sign(mu + h) * left
    y = np.where(kept > left, h - x, np.sign(mu + h) * kept - mu)
    terms = [h * y, y * y, 0 * y if p == math.inf else (kept / r) ** p]
    means = [(mass * term).sum(1) for term in terms]
    spreads = [(mass * (t - m[:, None]) ** 2).sum(1) for t, m in zip(terms, means, strict=True)]
    # Stein's identity, since E Hy cancels beside a large μ.
    if p in (1, math.inf):
        slope = kept > 0 if p == 1 else left == 0
    else:
        slope = kept / (kept + (p - 1) * left + 1e-300 * (kept == 0))
    means[0] = np.where(
        mu[:, 0] < 9, (mass * h * np.sign(mu + h) * kept).sum(1), (mass * slope).sum(1)
    )
    dual = 0 * y if p == 1 else (r * left) ** (1 / (1 - 1 / p))
    return [*means, *spreads, (mass * x * mu).sum(1), (mass * dual).sum(1)]


def _long(number):
    return np.array([np.longdouble(mp.nstr(number, 25))])


def _flat_power(p, r, mu):
    """In extended precision. For a tiny r, ω is a power of r(μ + H), and for a huge one it is 0."""
    ratio = min(r * mp.mpf(10) ** (600 * (p - 1) / p), 1)
    sums = _integrated(p, _long(min(r / ratio, 1e300)), _long(mu))
    powers = (1, 0, 1, 0, 2, 2, 0, 1) if mu else (1, 2, 1, 2, 4, 2, 0, 1)
    unit = mp.mpf(ratio) ** (p / (mp.mpf(p) - 1))
    return [mp.mpf(str(s[0])) * unit**k for s, k in zip(sums, powers, strict=True)]


def sums(block, p, scale, level):
    """Each of NAMES, summed over the block."""
    if block.is_flat:
        root = mp.sqrt(block.variance)
        r, mu = root / scale, abs(root * block.signal / level)
        one = (
            _ridge(r, mu)
            if p == 2
            else (_piecewise if p in (1, math.inf) else _flat_power)(p, r, mu)
        )
        return dict(zip(NAMES, (block.count * value for value in one), strict=True))
    used = block.variance > 0
    root = np.sqrt(block.variance[used])
    r, mu = root / float(scale), root * block.signal[used] / float(level)
    each = (
        _ridge(r.astype(np.longdouble), mu.astype(np.longdouble))
        if p == 2
        else _integrated(p, r, mu)
    )
    return {k: mp.mpf(str(block.count[used] @ v)) for k, v in zip(NAMES, each, strict=True)}
