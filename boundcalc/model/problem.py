"""A problem as it is stated, in expressions. `Instance` puts numbers into it."""

import dataclasses
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from boundcalc.errors import InputError, did_you_mean
from boundcalc.expressions import tree
from boundcalc.expressions.assumptions import Assumption, parse_assumptions
from boundcalc.expressions.parser import Block, Expression, Typed, parse_expression, quoted
from boundcalc.expressions.tree import Node
from boundcalc.model.covariance.given import Covariance, Numbers
from boundcalc.model.covariance.toeplitz import Toeplitz
from boundcalc.model.estimator import Penalty, parse_penalty
from boundcalc.model.fitted import FEATURES_NOTE
from boundcalc.model.noise import Noise
from boundcalc.model.observations import Observations
from boundcalc.model.spectrum.whole import Spectrum
from boundcalc.numerics.numbers import Real

MOST_SAMPLES = 10**100
LEAST_NORM_BOUND = "Bmin"
_MOST_NODES, _MOST_DEPTH = 2000, 120  # of a tree, once its parameters are put in
_NUMBERS = ("n", "sigma", "delta", "ball", "split")
_NO_PARAMETERS = frozenset({"n", "i", LEAST_NORM_BOUND})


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
    """A regression problem and its estimator, as expressions in n and named parameters.

    `boundcalc.problem` builds one, and `boundcalc.problem(old, **changes)` makes a changed copy.

    Attributes
    ----------
    norm : str
        The name of the norm, or of the set.
    n, sigma, delta, ball : Expression
        The number of samples, the noise's deviation, the failure probability and the radius B.
        Each has the `text` that was typed. `n` is None if it was not given.
    spectrum, signal
        Σ and w*, as blocks or as the numbers that were read.
    penalty : Expression, "best" or None
        None stands for 0, which gives the interpolator.
    split, features : Expression or None
        The split k, or None for the best one, and how many coordinates are fitted, if not all.
    parameters : dict
        The named parameters.
    defaults : set of str
        The fields that nobody gave.
    files : tuple of Path
        The files that were read.

    Examples
    --------
    >>> import boundcalc
    >>> problem = boundcalc.problem(spectrum="5: 1; n^2: 1/n^2", n=100, norm="l1")
    >>> problem.norm, problem.n.text, problem.texts()["spectrum"]
    ('l1', '100', '5: 1; n^2: 1/n^2')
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
        used: set[str] = set()
        fields = fields or (*_NUMBERS, "spectrum", "signal", "penalty")
        for key in fields + ("features",) * ("spectrum" in fields):
            value = getattr(self, key)
            if isinstance(value, Expression):
                used |= value.node.names
            elif isinstance(value, Toeplitz):
                used |= value.names
            elif isinstance(value, tuple):
                used.update(*(block.names for block in value))
        for _ in self.parameters:
            used.update(*(p.node.names for key, p in self.parameters.items() if key in used))
        return frozenset(used)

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
