"""A problem as it is stated, and the same problem with numbers put in."""

import dataclasses
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol, TypeVar, cast

from boundcalc.errors import ComputationError, InputError, did_you_mean
from boundcalc.expressions import tree
from boundcalc.expressions.assumptions import Assumption, parse_assumptions
from boundcalc.expressions.enclosure import constant_value, floor_value, nearest_whole
from boundcalc.expressions.parser import Block, Expression, Typed, parse_expression, quoted
from boundcalc.expressions.tree import Node
from boundcalc.model.covariance.given import Covariance, DiagonalCovariance, Numbers
from boundcalc.model.covariance.toeplitz import Toeplitz, from_lags
from boundcalc.model.estimator import Estimator, Penalty, parse_penalty
from boundcalc.model.fitted import FEATURES_NOTE, LEFT_OUT_ERROR, first_features
from boundcalc.model.noise import Noise
from boundcalc.model.observations import Observations
from boundcalc.model.spectrum.profiles import (
    Blocks,
    Constant,
    Formula,
    check_fits_arrays,
    listed_blocks,
)
from boundcalc.model.spectrum.whole import Spectrum, spectrum_of, squares_of
from boundcalc.numerics.intervals import Undefined
from boundcalc.numerics.measured import Measured
from boundcalc.numerics.numbers import EXACT_COUNT, Count, Real, as_count, as_float, mp, short

MOST_SAMPLES = 10**100
LEAST_NORM_BOUND = "Bmin"
_SLIGHT_SPREAD = 1e-8  # below a printed digit, and so not worth two spectra
_MOST_NODES, _MOST_DEPTH = 2000, 120  # of a tree, once its parameters are put in
_NUMBERS = ("n", "sigma", "delta", "ball", "split")
_NO_PARAMETERS = frozenset({"n", "i", LEAST_NORM_BOUND})

Built = TypeVar("Built")


class StatedBody(Protocol):
    """What a problem asks of its norm or set. `geometry.base.Body` supplies it, and much more."""

    @property
    def name(self) -> str: ...

    @property
    def is_norm(self) -> bool: ...

    @property
    def exponent(self) -> float | None: ...

    def best_penalty(self, spectrum: Spectrum, n: int, sigma: Real) -> Real: ...


def _blocks_text(blocks: tuple[Block, ...] | Covariance | Toeplitz | Numbers) -> str:
    return "; ".join(block.text for block in blocks) if isinstance(blocks, tuple) else blocks.label


@dataclass(frozen=True, repr=False)
class Problem:
    """The statement: expressions in n and named parameters. `boundcalc.problem` builds one.

    `split` is None for the automatic choice. `defaults` names the fields that nobody gave.
    `features` is how many coordinates are fitted, if not all. `files` are those that were read.
    """

    body: StatedBody
    n: Expression | None
    spectrum: tuple[Block, ...] | Covariance | Toeplitz
    signal: tuple[Block, ...] | Numbers
    sigma: Expression
    delta: Expression
    ball: Expression
    split: Expression | None
    parameters: Mapping[str, Expression] = field(default_factory=dict)
    recipe: str | None = None
    defaults: frozenset[str] = frozenset()
    notes: tuple[str, ...] = ()
    noise: Noise = field(default_factory=Noise)
    features: Expression | None = None
    observations: Observations | None = None
    files: tuple[Path, ...] = ()
    penalty: Penalty = None
    assumptions: tuple[Assumption, ...] = ()
    recipe_parameters: frozenset[str] = frozenset()  # those whose values come from the recipe

    def __repr__(self) -> str:
        shown = self.texts() | {"parameters": {k: v.text for k, v in self.parameters.items()}}
        return f"Problem({', '.join(f'{key}={text!r}' for key, text in shown.items() if text)})"

    @property
    def norm(self) -> str:
        return self.body.name

    def texts(self) -> dict[str, str | None]:
        """Each field as it was typed."""
        penalty = self.penalty.text if isinstance(self.penalty, Expression) else self.penalty
        return {
            "norm": self.norm,
            **({"penalty": penalty} if penalty else {}),
            "n": self.n.text if self.n else None,
            "spectrum": _blocks_text(self.spectrum),
            **({"features": self.features.text} if self.features else {}),
            **({"response": self.observations.label} if self.observations else {}),
            "signal": _blocks_text(self.signal),
            "sigma": self.sigma.text,
            "noise": self.noise.text,
            "delta": self.delta.text,
            "ball": self.ball.text,
            "split": self.split.text if self.split else "auto",
        }

    def names(self, *fields: str) -> frozenset[str]:
        """The names that these fields use, or all fields, directly or through parameters.

        Those of the spectrum include those of `features`, which says how much of it is fitted.
        """
        found: set[str] = set()
        fields = fields or (*_NUMBERS, "spectrum", "signal", "penalty")
        for key in fields + ("features",) * ("spectrum" in fields):
            value = getattr(self, key)
            if isinstance(value, Expression):
                found |= value.node.names
            elif isinstance(value, Toeplitz):
                found |= value.names
            elif isinstance(value, tuple):
                found.update(*(block.names for block in value))
        for _ in self.parameters:
            found.update(*(p.node.names for key, p in self.parameters.items() if key in found))
        return frozenset(found)

    @property
    def decomposes_at_each_n(self) -> bool:
        """Then a search over n would take minutes at each of its larger steps."""
        return isinstance(self.spectrum, Toeplitz) and "n" in self.names("spectrum")

    def is_field(self, name: str) -> bool:
        """Whether `with_value` takes the name for a field, and not for a parameter."""
        if name in ("features", "penalty"):  # a parameter may have either name
            return name not in self.names()
        return name in _NUMBERS

    def with_value(self, name: str, value: Typed | Expression) -> "Problem":
        """A copy with one number changed.

        Parameters
        ----------
        name : str
            n, sigma, delta, ball, split, features, penalty, or a parameter that the problem uses.
        value : number or str
            A number or an expression. The penalty may be "best", and the split "auto".

        Returns
        -------
        Problem

        Examples
        --------
        >>> import boundcalc
        >>> boundcalc.predict(boundcalc.problem("junk-l2").with_value("n", 50)).n
        50
        """
        expression = value if isinstance(value, Expression) else parse_expression(value, name)
        if not self.is_field(name):
            parameters = sorted({*self.names(), *self.parameters} - _NO_PARAMETERS)
            if name not in parameters:
                hint = did_you_mean(name, [*_NUMBERS, "features", "penalty", *parameters])
                raise InputError(f"the problem has no number called {name!r}. {hint}")
            return dataclasses.replace(
                self,
                parameters={**self.parameters, name: expression},
                recipe_parameters=self.recipe_parameters - {name},
            )
        changes: dict[str, Any] = {name: expression, "defaults": self.defaults - {name}}
        if name == "penalty":
            changes[name] = parse_penalty(expression)
        elif name == "split" and expression.text == "auto":
            changes[name] = None
        elif name == "features" and self.features is None:
            changes["notes"] = (*self.notes, FEATURES_NOTE)
        return dataclasses.replace(self, **changes)

    def assuming(self, conditions: str | Iterable[str]) -> "Problem":
        """A copy with more assumptions for `asymptotics`. A parameter that they name loses the
        value that the recipe gave it, and keeps one that the user gave it."""
        added = parse_assumptions(conditions)
        freed = self.recipe_parameters & {name for new in added for name in new.names}
        kept = {name: value for name, value in self.parameters.items() if name not in freed}
        return dataclasses.replace(self, assumptions=self.assumptions + added, parameters=kept)

    def family_blocks(self, role: str) -> tuple[Block, ...]:
        """The spectrum or the signal, for work in symbols, which needs all of it in blocks."""
        blocks = getattr(self, role)
        if self.features is not None:
            raise InputError(
                "--features is not covered in symbols, since σ then depends on what is left out. "
                "Sweep n instead, or state the fitted coordinates alone, and add the variance of "
                "the others' signal to the square of --sigma"
            )
        if isinstance(blocks, tuple):
            return blocks
        fault = f"a {role} from a file or an array is fixed, and no family in n"
        if isinstance(blocks, Toeplitz):
            fault = "the eigenvalues of a Toeplitz Σ are known only in numbers, at each n"
        raise InputError(f"{fault}. Give --{role} in blocks, such as '5: 1; n^2: 1/n^2'")

    def resolve(self, expression: Expression, role: str, *free: str) -> Node:
        """The tree with the parameters put in. Only the names in `free` may remain."""
        node = expression.node
        values = {key: parameter.node for key, parameter in self.parameters.items()}
        for _ in values:
            if node.size > _MOST_NODES or node.depth > _MOST_DEPTH:
                break
            node = tree.substitute(node, values)
        if node.size > _MOST_NODES or node.depth > _MOST_DEPTH:
            raise InputError(f"{role} is too long once its parameters are put in")
        for name in sorted(node.names - set(free)):
            raise InputError(f"{role} {quoted(expression.text)} {self._unusable(name)}")
        return node

    def _unusable(self, name: str) -> str:
        if name in self.parameters:
            return f"uses {name}, which is defined through itself"
        if name == "n" and self.n is None:
            return "uses n, so it needs -n"
        if name in ("n", "i", LEAST_NORM_BOUND):
            return f"cannot use {name}"
        hint = did_you_mean(name, ["n", "i", LEAST_NORM_BOUND, *self.parameters])
        hint = f" {hint}" if hint.startswith("Did") else ""
        return f"uses {name}, which has no value. Give it one with --set {name}=VALUE.{hint}"

    def without_unused(self, names: Iterable[str]) -> "Problem":
        unused = set(names) - self.names()
        kept = {name: value for name, value in self.parameters.items() if name not in unused}
        return dataclasses.replace(self, parameters=kept)

    def check_names(self) -> None:
        """Refuses a name that has no value, whatever n will be."""
        for name in sorted(self.names() - {*_NO_PARAMETERS, *self.parameters}):
            raise InputError(f"the problem {self._unusable(name)}")

    def check_parameters_used(self) -> None:
        for name in sorted(self.parameters.keys() - self.names()):
            known = sorted(self.names() - _NO_PARAMETERS)
            hint = f" {did_you_mean(name, known)}" if known else ""
            if name in ("sigma", "delta", "features", "toeplitz", "response", "penalty"):
                hint = f" It is an option of its own: --{name}, or a key above [parameters]."
            raise InputError(f"the parameter {name} is set, but no expression uses it.{hint}")

    def bind(self, *, needs_n: bool = True) -> "Instance":
        """The problem in numbers, with every input checked."""
        return Instance(self, needs_n=needs_n)


def constant_option(problem: Problem, typed: Typed, role: str) -> Real:
    """The value of a numeric option that may use the parameters, but not n."""
    expression = parse_expression(typed, role)
    return _checked(constant_value, problem.resolve(expression, role), expression, role)


def _checked(
    evaluate: Callable[[Node], Real], node: Node, expression: Expression, role: str
) -> Real:
    try:
        return evaluate(node)
    except Undefined as cause:
        raise InputError(f"{role} {quoted(expression.text)} {cause}") from None


class Instance:
    """A problem at one n. Without an n in the problem, `n` is 0 and nothing may use it.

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
            self.n = self._whole(problem.n, "n", least=1, most=MOST_SAMPLES)
        self.sigma = self._number(problem.sigma, "sigma")
        if self.sigma < 0:
            raise InputError(f"sigma cannot be negative, and it is {short(self.sigma)}")
        self.delta = self._number(problem.delta, "delta")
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
            self._node(problem.ball, "the ball's radius", LEAST_NORM_BOUND)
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
        role = "the ball's radius"
        node = self._node(self.problem.ball, role, LEAST_NORM_BOUND)
        if least_norm_bound is not None:
            node = tree.substitute(node, {LEAST_NORM_BOUND: tree.number(least_norm_bound)})
        radius = _checked(constant_value, node, self.problem.ball, role)
        if radius < 0:
            raise InputError(f"{role} cannot be negative, and it is {short(radius)}")
        return mp.mpf(radius)

    def option(self, typed: Typed, role: str) -> Real:
        """The value of a numeric option, which may use n and the parameters."""
        if type(typed) is int:
            return mp.mpf(typed)
        return self._number(parse_expression(typed, role), role)

    @property
    def rounds_down(self) -> bool:
        """Whether a count or the split was rounded down by enough to move a bound."""
        stated = self.problem.spectrum, self.problem.signal
        counts = [b.count for blocks in stated if isinstance(blocks, tuple) for b in blocks]
        if isinstance(self.problem.spectrum, Toeplitz):
            counts.append(self.problem.spectrum.dimension)
        moving = [e for e in (*counts, self.problem.split, self.problem.features) if e]
        nodes = [self._node(e, "") for e in moving if "n" in self.problem.resolve(e, "", "n").names]
        return any(constant_value(node) < 1e7 and nearest_whole(node) is None for node in nodes)

    def _node(self, expression: Expression, role: str, *free: str) -> Node:
        node = self.problem.resolve(expression, role, *free, *(["n"] if self.n else []))
        return tree.substitute(node, {"n": tree.number(self.n)})

    def _number(self, expression: Expression, role: str) -> Real:
        return mp.mpf(_checked(constant_value, self._node(expression, role), expression, role))

    def _stated_penalty(self) -> Real | None:
        """None if it is to be the best one."""
        stated, body = self.problem.penalty, self.problem.body
        if stated is None:
            return mp.zero
        penalty = self._number(stated, "the penalty") if isinstance(stated, Expression) else None
        if penalty is not None and penalty < 0:
            raise InputError(f"the penalty cannot be negative, and it is {short(penalty)}")
        if penalty != 0 and body.exponent in (None, mp.inf):
            raise InputError(
                f"a penalty needs an ℓp norm with a finite p, such as l2 for ridge or l1 for the "
                f"lasso, and {body.name} is not one"
            )
        return penalty

    def _whole(self, expression: Expression, role: str, *, least: int, most: int) -> int:
        node = self._node(expression, role)
        value = _checked(constant_value, node, expression, role)
        if not least <= value <= most:
            raise InputError(f"{role} must be from {least} to {short(most)}, not {short(value)}")
        if (whole := nearest_whole(node)) is None:
            raise InputError(f"{role} must be a whole number, not {short(value, 12)}")
        return int(whole)

    def _count(self, expression: Expression, role: str) -> Count:
        count = _checked(floor_value, self._node(expression, role), expression, role)
        if count < 0:
            raise InputError(f"{role} {quoted(expression.text)} is negative")
        return count

    def _split(self, expression: Expression) -> int:
        if "n" in self.problem.names("split"):  # as with counts, sqrt(n) is rounded down
            k = self._count(expression, "the split")
        else:
            k = self._whole(expression, "the split", least=0, most=EXACT_COUNT)
        if EXACT_COUNT < k <= self.floor.rank:
            raise InputError(f"the split {short(k)} is above the limit of {short(EXACT_COUNT)}")
        if k > self.floor.rank:
            raise InputError(
                f"the split {short(k)} is beyond the rank of Σ, {short(self.floor.rank)}"
            )
        return int(k)

    def _blocks(self, blocks: tuple[Block, ...], role: str, *, signed: bool) -> Blocks:
        bound: Blocks = []
        for block in blocks:
            count = self._count(block.count, f"the {role}'s count") if block.count else mp.inf
            value_role = "the signal" if signed else "the variance"
            node = self._node(block.value, value_role, "i")
            description = f"{value_role} {quoted(block.value.text)}"
            if count == 0:
                continue
            if node.names:
                offset = as_count(sum(earlier for earlier, _ in bound))
                bound.append((count, Formula(node, offset, description)))
                continue
            value = mp.mpf(_checked(constant_value, node, block.value, value_role))
            if value < 0 and not signed:
                raise InputError(f"{description} is negative")
            bound.append((count, Constant(value)))
        return bound

    @cached_property
    def _signal(self) -> Blocks:
        given = self.problem.signal
        if isinstance(given, tuple):
            return self._blocks(given, "signal", signed=True)
        check_fits_arrays(float(abs(given.values).max()), "the signal")
        return listed_blocks(given.values)

    def _stationary(self, given: Toeplitz) -> Covariance:
        if given.dimension is None:
            raise InputError("--toeplitz needs the dimension: give it with -d")
        node = self._node(given.value, "the Toeplitz Σ", "i")
        lags = Formula(node, -1, f"the Toeplitz Σ {quoted(given.value.text)}")  # i starts at 0
        return from_lags(lags, self._count(given.dimension, "d"))

    def _fitted(self, features: Expression, *readings: Blocks) -> list[Spectrum]:
        """The fitted part of each reading of Σ. It sets `left_out`."""
        count = self._count(features, "features")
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
        given, features = self.problem.spectrum, self.problem.features
        if isinstance(given, tuple):
            if not (variances := self._blocks(given, "spectrum", signed=False)):
                raise InputError("the spectrum has no coordinates: every count rounds down to 0")
            if features is None:
                spectrum = spectrum_of(variances, self._signal)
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
