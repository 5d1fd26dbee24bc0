"""Integrals, series and the root κ: in closed form where one is known, and else in numbers."""

from collections.abc import Callable, Sequence

import mpmath
import sympy
from sympy.integrals.rationaltools import ratint

from boundcalc.asymptotic.outcome.sums import LimitTerm, kappa, positive_x, x
from boundcalc.expressions.constants import Undecided
from boundcalc.numerics.numbers import Real

_DIGITS, _KEPT_DIGITS = 20, 12
_TOLERANCE = 1e-13
_MOST_TERMS = 400  # of a series, before Euler-Maclaurin takes over
_MOST_EXACT_TERMS = 20
_y = sympy.Dummy("y", positive=True)


def value(parts: Sequence[LimitTerm], root: sympy.Expr) -> sympy.Expr:
    """The sum of the parts at κ = root."""
    if (closed := _closed(parts)) is not None:
        return closed.xreplace({kappa: root})
    with mpmath.workdps(_DIGITS):  # the worker has one thread, and lambdify uses this context
        return sympy.Float(_numeric(parts)(_number(root)), _DIGITS)


def simplified(constant: sympy.Expr) -> sympy.Expr:
    if constant.has(sympy.Float):
        return constant.evalf(_KEPT_DIGITS)
    # Polynomial algebra takes a power p/q for a polynomial of degree p, which can take for ever.
    steep = any(p.exp.is_Rational and abs(p.exp.p) > 8 for p in constant.atoms(sympy.Pow))
    if constant.is_Rational or constant is sympy.oo or steep:
        return constant
    forms = constant, sympy.factor(constant), sympy.expand(sympy.radsimp(constant))
    return min(forms, key=sympy.count_ops)


def solve(
    gains: Sequence[LimitTerm], losses: Sequence[LimitTerm], target: sympy.Expr
) -> sympy.Expr:
    """The κ > 0 at which gains − losses, which falls with κ, meets the target."""
    gained, lost = _closed(gains), _closed(losses)
    if gained is not None and lost is not None:
        root = _closed_root(gained - lost - target)
        if root is not None:
            return root
    with mpmath.workdps(_DIGITS):
        up, down, level = _numeric(gains), _numeric(losses), _number(target)
        return sympy.Float(_root(lambda k: up(k) - down(k) - level), _DIGITS)


def _closed_root(equation: sympy.Expr) -> sympy.Expr | None:
    """Where the equation is at most quadratic in one power of κ, or in one logarithm."""
    equation = sympy.expand_power_base(equation)
    inner = kappa
    if logs := [log for log in equation.atoms(sympy.log) if log.has(kappa)]:
        steady, varying = sympy.expand_mul(equation).as_independent(kappa, as_Add=True)
        weight = varying.coeff(logs[0])
        ratio = sympy.logcombine(sympy.expand_mul(varying / weight), force=True)
        if not isinstance(ratio, sympy.log):
            return None
        equation = ratio.args[0] - sympy.exp(-steady / weight)
    elif powers := {
        p for p in equation.atoms(sympy.Pow) if p.base == kappa and not p.exp.is_Integer
    }:
        inner = powers.pop()
    equation = equation.xreplace({inner: _y})
    top = sympy.numer(sympy.together(equation)).as_poly(_y)
    if equation.has(kappa) or top is None or top.degree() not in (1, 2):
        return None
    a, b, c = [sympy.S.Zero, *top.all_coeffs()][-3:]
    roots = [(s * sympy.sqrt(b**2 - 4 * a * c) - b) / (2 * a) for s in (1, -1)] if a else [-c / b]
    roots = [root for root in roots if root.evalf(_DIGITS).is_positive]
    return roots[0] ** (1 / inner.as_base_exp()[1]) if len(roots) == 1 else None


def _root(falling: Callable[[Real], Real]) -> Real:
    def at(log: Real) -> Real:
        return falling(mpmath.exp(log))

    near, direction = 0, mpmath.sign(at(0))
    for far in (direction * 2**step for step in range(12)):
        if at(far) * direction <= 0:
            log = mpmath.findroot(at, (near, far), solver="anderson", verify=False) if far else 0
            if at(log - _TOLERANCE) > 0 > at(log + _TOLERANCE):
                return mpmath.exp(log)
            break
        near = far
    raise Undecided("the constant in θ, whose equation was not solved to 12 digits")


def _closed(parts: Sequence[LimitTerm]) -> sympy.Expr | None:
    forms = [_closed_part(part) for part in parts]
    return None if None in forms else sympy.Add(*forms)


def _closed_part(part: LimitTerm) -> sympy.Expr | None:
    density, start, end, discrete = part
    if not density.has(x):
        return density * (end - start + int(discrete))
    if discrete and end - start < _MOST_EXACT_TERMS:
        return sympy.Add(*(density.xreplace({x: j}) for j in range(start, end + 1)))
    if start >= 0:
        density = sympy.powsimp(sympy.expand_power_base(density.xreplace({x: positive_x})))
    else:
        density = density.xreplace({x: positive_x})  # only exponentials are looked for
    weight, power = density.as_coeff_exponent(positive_x)
    if start >= 0 and not weight.has(positive_x):
        if discrete:
            return weight * sympy.zeta(-power, start) if end is sympy.oo else None
        if power == -1:
            return weight * sympy.log(end / start)
        return weight * (end ** (power + 1) - start ** (power + 1)) / (power + 1)
    if not discrete and (start, end) == (0, sympy.oo) and (beta := _beta(density)) is not None:
        return beta
    return _exponential(density, part)


def _beta(density: sympy.Expr) -> sympy.Expr | None:
    """∫ x^m (a + b x^c)^−k over x > 0."""
    sums = [
        f for f in sympy.Mul.make_args(density) if f.as_base_exp()[0].is_Add and f.has(positive_x)
    ]
    if len(sums) != 1:
        return None
    base, power = sums[0].as_base_exp()
    a, varying = base.as_independent(positive_x, as_Add=True)
    b, c = varying.as_coeff_exponent(positive_x)
    weight, m = (density / sums[0]).as_coeff_exponent(positive_x)
    if (
        a == 0
        or b.has(positive_x)
        or weight.has(positive_x)
        or not (power.is_Integer and power < 0)
    ):
        return None
    s, k = (m + 1) / c, int(-power)
    if s.is_Integer:
        gammas = sympy.gamma(s) * sympy.gamma(k - s)
    else:  # by the reflection formula
        gammas = sympy.pi / sympy.sin(sympy.pi * s) * sympy.Mul(*(j - s for j in range(1, k)))
    return weight * a ** (s - k) * b**-s * gammas / sympy.factorial(k - 1) / abs(c)


def _exponential(density: sympy.Expr, part: LimitTerm) -> sympy.Expr | None:
    """A geometric series, or the integral of a rational function of one exponential."""
    density = density.replace(
        lambda e: e.is_Pow and e.exp.has(positive_x), lambda e: sympy.exp(e.exp * sympy.log(e.base))
    )
    rates = {e.exp / positive_x for e in density.atoms(sympy.exp) if e.has(positive_x)}
    if not rates or any(rate.has(positive_x) for rate in rates):
        return None
    rate = min(map(abs, rates)) * (-1 if part.end is sympy.oo else 1)
    rational = density.xreplace({positive_x: sympy.log(_y) / rate})
    if not rational.is_rational_function(_y):
        return None
    rational = sympy.cancel(rational)
    if part.discrete:
        weight, power = rational.as_coeff_exponent(_y)
        ratio = sympy.exp(rate * power)
        if weight.has(_y) or not part.start.is_finite or part.end is not sympy.oo:
            return None
        return weight * ratio**part.start / (1 - ratio)
    primitive = ratint(rational / (rate * _y), _y)
    start, end = (primitive.xreplace({_y: sympy.exp(rate * at)}) for at in (part.start, part.end))
    return None if (end - start).has(sympy.nan, sympy.zoo, sympy.oo, sympy.RootSum) else end - start


def _number(constant: sympy.Expr) -> Real:
    return mpmath.mpf(constant.evalf(_DIGITS) if constant.is_finite else float(constant))


def _numeric(parts: Sequence[LimitTerm]) -> Callable[[Real], Real]:
    def one(part: LimitTerm) -> Callable[[Real], Real]:
        if (closed := _closed_part(part)) is not None:
            return sympy.lambdify(kappa, closed, "mpmath")
        density = sympy.lambdify((kappa, x), part.density, "mpmath")
        start, end = _number(part.start), _number(part.end)
        total = _series if part.discrete else _integral
        return lambda k: total(lambda at: density(k, at), start, end)

    functions = [one(part) for part in parts]
    return lambda k: mpmath.re(mpmath.fsum(function(k) for function in functions))


def _integral(density: Callable[[Real], Real], start: Real, end: Real) -> Real:
    total, error = mpmath.quad(density, [start, end], error=True)
    if not error <= _TOLERANCE * total and start >= 0 and _is_slow(density, start, end):
        ends = sorted({mpmath.log(start), mpmath.log(end), *[0] * (start < 1 < end)})
        total, error = mpmath.quad(
            lambda u: density(mpmath.exp(u)) * mpmath.exp(u), ends, error=True
        )
    if not error <= _TOLERANCE * total:
        raise Undecided("an integral, which was not found to 12 digits")
    return total


def _is_slow(density: Callable[[Real], Real], start: Real, end: Real) -> bool:
    """Whether it falls like a power at most. An exponential would overflow in log x."""
    return bool(
        end < mpmath.inf or density(start + 1e40) > density(start + 1) * mpmath.mpf("1e-4000")
    )


def _series(term: Callable[[Real], Real], start: Real, end: Real) -> Real:
    if mpmath.isinf(start):
        return _series(lambda at: term(-at), -end, -start)

    def cut_after(count: int) -> Real:
        cut = min(start + count, end + 1)
        head = mpmath.fsum(term(start + j) for j in range(int(cut - start)))
        if cut > end or term(cut) * cut < _TOLERANCE**3 * head > term(2 * cut + count) * cut:
            return head
        return head + mpmath.sumem(term, [cut, end], integral=_integral(term, cut, end))

    total = cut_after(_MOST_TERMS)
    if not abs(total - cut_after(_MOST_TERMS // 2)) <= _TOLERANCE * total:
        raise Undecided("a series, which was not summed to 12 digits")
    return total
