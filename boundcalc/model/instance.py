"""A problem with numbers put in."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import TypeVar, cast

from boundcalc.errors import ComputationError, InputError
from boundcalc.expressions.parser import Expression, Typed, parse_expression, quoted
from boundcalc.model.binding import Binding
from boundcalc.model.covariance.given import Covariance, DiagonalCovariance
from boundcalc.model.covariance.toeplitz import Toeplitz, from_lags
from boundcalc.model.estimator import BEST, Estimator
from boundcalc.model.fitted import LEFT_OUT_ERROR, first_features
from boundcalc.model.problem import LEAST_NORM_BOUND, MOST_SAMPLES, Problem
from boundcalc.model.spectrum.profiles import Blocks, Varying, check_fits_arrays, listed_blocks
from boundcalc.model.spectrum.whole import Spectrum, squares_of
from boundcalc.numerics.measured import Measured
from boundcalc.numerics.numbers import EXACT_COUNT, Real, as_float, mp, short

_SLIGHT_SPREAD = 1e-8  # a doubt in the variances that no printed digit shows needs no second Σ

Built = TypeVar("Built")


class Instance:
    """A problem at one n, with every input checked. Without an n in the problem, `n` is 0.

    Guarantees take Σ to lie between `floor` and `ceiling`, each with a relative `variance_error`.
    Both are `spectrum` itself, unless some variance is in real doubt.

    With `features`, all three hold the fitted coordinates alone, and `sigma`² includes `left_out`,
    the variance of the signal on the others.
    """

    def __init__(self, problem: Problem, *, needs_n: bool = True) -> None:
        if needs_n and problem.n is None:
            raise InputError("the number of samples is missing: give it with -n")
        self.problem = problem
        self._cache: dict[Hashable, object] = {}
        self.n = 0
        if problem.n is not None:
            self.n = Binding(problem).whole(problem.n, "n", least=1, most=MOST_SAMPLES)
        self.binding = Binding(problem, self.n)
        self.sigma = self.binding.non_negative(problem.sigma, "sigma")
        self.delta = self.binding.number(problem.delta, "delta")
        if not 0 < self.delta < 1:
            raise InputError(f"delta must lie strictly between 0 and 1, not {short(self.delta)}")
        self._penalty = self._stated_penalty()
        self.left_out = mp.zero
        self.spectrum, self.floor, self.ceiling, self.variance_error = self._spectra()
        if self.left_out:
            self.sigma = mp.sqrt(self.sigma**2 + self.left_out)
        _ = self.spectrum.signal_squares  # refuses a signal that is undefined somewhere
        self.split: int | None = None
        if problem.split is not None:
            self.split = self._split(problem.split)
        if self.needs_least_norm_bound:
            self.binding.node(problem.ball, "the ball's radius", LEAST_NORM_BOUND)
        else:
            self.ball()

    @property
    def norm(self) -> str:
        return self.problem.norm

    @cached_property
    def estimator(self) -> Estimator:
        """The best penalty takes a search, so it is chosen only when this is first read."""
        body, penalty = self.problem.body, self._penalty
        if penalty is None:
            penalty = body.best_penalty(self.spectrum, self.n, self.sigma)
        return Estimator(
            penalty=as_float(penalty),
            is_tuned=self._penalty is None,
            p=body.exponent,
            exists=body.is_norm,
            n=self.n,
            rank=self.spectrum.rank,
        )

    def cached(self, build: Callable[..., Built], *arguments: Hashable) -> Built:
        """`build(self, *arguments)`, computed once, for work that several results share.

        A `ComputationError` is kept too, since each of them would only meet it again.
        """
        key = build, arguments
        if key not in self._cache:
            try:
                self._cache[key] = build(self, *arguments)
            except ComputationError as error:
                self._cache[key] = error
        if isinstance(built := self._cache[key], ComputationError):
            raise built
        return cast(Built, built)

    @property
    def measured_sigma(self) -> Real | Measured:
        """σ for a guarantee, which must allow for the error of summing `left_out`."""
        if not self.left_out:
            return self.sigma
        error = LEFT_OUT_ERROR * float(self.left_out / self.sigma**2)
        return Measured(self.sigma, "with the left-out signal", error)

    @cached_property
    def needs_least_norm_bound(self) -> bool:
        return LEAST_NORM_BOUND in self.problem.names("ball")

    def ball(self, least_norm_bound: Real | None = None) -> Real:
        """The radius B, given the value of Bmin if it uses that."""
        values = {} if least_norm_bound is None else {LEAST_NORM_BOUND: least_norm_bound}
        return self.binding.non_negative(self.problem.ball, "the ball's radius", **values)

    def option(self, typed: Typed, role: str) -> Real:
        """The value of a numeric option, which may use n and the parameters."""
        return self.binding.number(parse_expression(typed, role), role)

    @property
    def rounds_down(self) -> bool:
        """Whether a count or the split was rounded down by enough to move a bound."""
        stated = self.problem.spectrum, self.problem.signal
        counts = [b.count for blocks in stated if isinstance(blocks, tuple) for b in blocks]
        if isinstance(self.problem.spectrum, Toeplitz):
            counts.append(self.problem.spectrum.dimension)
        counts += [self.problem.split, self.problem.features]
        return any(map(self.binding.rounds_visibly, filter(None, counts)))

    def _stated_penalty(self) -> Real | None:
        """None if it is to be the best one."""
        stated, body = self.problem.penalty, self.problem.body
        if stated is None:
            return mp.zero
        penalty = None if stated == BEST else self.binding.non_negative(stated, "the penalty")
        if penalty != 0 and body.exponent in (None, mp.inf):
            raise InputError(
                f"a penalty needs an ℓp norm with a finite p, such as l2 for ridge or l1 for the "
                f"lasso, and {body.name} is not one"
            )
        return penalty

    def _split(self, expression: Expression) -> int:
        if "n" in self.problem.names("split"):  # as with counts, sqrt(n) is rounded down
            k = self.binding.count(expression, "the split")
        else:
            k = self.binding.whole(expression, "the split", least=0, most=EXACT_COUNT)
        if EXACT_COUNT < k <= self.floor.rank:
            raise InputError(f"the split {short(k)} is above the limit of {short(EXACT_COUNT)}")
        if k > self.floor.rank:
            raise InputError(
                f"the split {short(k)} is beyond the rank of Σ, {short(self.floor.rank)}"
            )
        return int(k)

    @cached_property
    def _signal(self) -> Blocks:
        given = self.problem.signal
        if isinstance(given, tuple):
            return self.binding.blocks(given, of_signal=True)
        check_fits_arrays(float(abs(given.values).max()), "the signal")
        return listed_blocks(given.values)

    def _stationary(self, given: Toeplitz) -> Covariance:
        if given.dimension is None:
            raise InputError("--toeplitz needs the dimension: give it with -d")
        node = self.binding.node(given.value, "the Toeplitz Σ", "i")
        lags = Varying(node, -1, f"the Toeplitz Σ {quoted(given.value.text)}")  # i starts at 0
        return from_lags(lags, self.binding.count(given.dimension, "d"))

    def _fitted(self, features: Expression, *readings: Blocks) -> list[Spectrum]:
        """The fitted part of each reading of Σ. It sets `left_out`."""
        count = self.binding.count(features, "features")
        if not 1 <= count <= EXACT_COUNT:
            raise InputError(f"features must be from 1 to {short(EXACT_COUNT)}, not {short(count)}")
        fits = [first_features(variances, self._signal, int(count)) for variances in readings]
        self.left_out, *others = (fit.left_out for fit in fits)
        if any(abs(x - self.left_out) > 1e-13 * (self.sigma**2 + x) for x in others):
            raise InputError(
                "--features leaves out signal on variances that cannot be told from rounding "
                "noise, so the noise that it adds is unknown. Set those variances to 0"
            )
        if self.left_out and not self.problem.noise.is_gaussian:
            raise InputError(
                f"--features leaves out signal, which adds Gaussian noise to the "
                f"{self.problem.noise.text} noise, and no result here covers that mixture. "
                "Use --noise gaussian"
            )
        return [fit.spectrum for fit in fits]

    def _spectra(self) -> tuple[Spectrum, Spectrum, Spectrum, float]:
        """The likely Σ, its floor and its ceiling, and the relative error of those two."""
        given, features = self.problem.spectrum, self.problem.features
        if isinstance(given, tuple):
            if not (variances := self.binding.blocks(given, of_signal=False)):
                raise InputError("the spectrum has no coordinates: every count rounds down to 0")
            if features is None:
                spectrum = Spectrum(variances, self._signal)
            else:
                [spectrum] = self._fitted(features, variances)
            return spectrum, spectrum, spectrum, 0.0
        if isinstance(given, Toeplitz):
            given = self._stationary(given)
        if self.n:
            given.check_samples(self.n)
        check_fits_arrays(mp.sqrt(squares_of(self._signal).largest), "the signal")
        is_sure = given.spread < _SLIGHT_SPREAD
        readings = [given.variances] if is_sure else [given.likely(self.n), given.least, given.most]
        if features is None:
            spectra = [given.having(variances, self._signal) for variances in readings]
        elif isinstance(given, DiagonalCovariance):
            spectra = self._fitted(features, *map(given.blocks, readings))
        else:
            raise InputError(
                "--features needs a diagonal Σ, since only features that are independent of the "
                "fitted ones act as noise. To fit some columns of --data, --drop the others"
            )
        likely, floor, ceiling = spectra * 3 if is_sure else spectra
        return likely, floor, ceiling, given.spread if is_sure else 0.0
