"""Evaluates results for one problem: chooses each one's form and split, and checks it."""

import dataclasses
import math
from fractions import Fraction
from functools import cached_property, partial
from typing import NamedTuple

from boundcalc import defaults
from boundcalc.analysis import hypotheses
from boundcalc.analysis.causes import Needs, Obstacle, RestsOn, Unavailable
from boundcalc.analysis.conclusion import conclude
from boundcalc.analysis.results import Result, best_of
from boundcalc.analysis.split_search import HOPELESS, SplitScore, best_split
from boundcalc.analysis.symbol_values import SymbolValues
from boundcalc.errors import ComputationError
from boundcalc.expressions.parser import Typed
from boundcalc.geometry.cache import GeometryCache
from boundcalc.model.instance import Instance
from boundcalc.model.spectrum.tail import Tail
from boundcalc.numerics.numbers import EXACT_COUNT, Real
from boundcalc.theorems import catalog, quantities
from boundcalc.theorems.claims import Theorem
from boundcalc.theorems.context import Constants, SplitContext
from boundcalc.theorems.requirements import GAUSSIAN_NOISE
from boundcalc.theorems.symbols import DECLARED

WHOLE = Fraction(1)  # as a share of δ
# Why a result gives nothing, by the kind of the problem's estimator.
OTHER_ESTIMATOR = {
    "interpolator": Needs("a positive penalty"),
    "penalised": Needs("a penalty of 0, as it is about interpolators"),
}
_LEAST_GAIN = 0.02  # a sampled form is tried only if it may lower the bound by this share


class _Choice(NamedTuple):
    """A form of a result, on its best split."""

    form: Theorem
    k: int
    score: SplitScore


class Calculator:
    """A `share` is the part of the problem's δ at which a result is evaluated."""

    def __init__(
        self,
        instance: Instance,
        *,
        c1: Typed = defaults.C1,
        c2: Typed = defaults.C2,
        budget: Typed = defaults.BUDGET,
        for_every_n: bool = False,
    ) -> None:
        option = instance.binding.non_negative_option
        self.instance, self.constants = instance, Constants(option(c1, "c1"), option(c2, "c2"))
        most_draws = int(min(option(budget, "the budget"), 10**18))
        self.geometry_cache = GeometryCache(instance, budget=most_draws, for_every_n=for_every_n)
        self._scopes: dict[tuple[int, Fraction, bool], SymbolValues] = {}
        self._results: dict[tuple[str, Fraction], Result] = {}

    def scope(self, k: int, share: Fraction = WHOLE, *, searching: bool = False) -> SymbolValues:
        """The values of all symbols on one split."""
        if (scope := self._scopes.get((k, share, searching))) is None:
            context = SplitContext(self.geometry_cache, k, self, self.constants, share, searching)
            unsplit = self.scope(0, share, searching=searching) if k else None
            scope = self._scopes[k, share, searching] = SymbolValues(context, unsplit)
        return scope

    def result(self, theorem_id: str, share: Fraction = WHOLE) -> Result:
        """The result in its best form and on its best split."""
        if (theorem_id, share) not in self._results:
            self._results[theorem_id, share] = self._best_form(theorem_id, share)
        return self._results[theorem_id, share]

    def _served(self, theorem_id: str) -> list[Theorem]:
        """The forms that serve the problem's estimator. Every number comes from one of these, so
        no row can be about another estimator."""
        kind = self.instance.estimator.kind
        return [form for form in catalog.forms(theorem_id) if kind in form.estimators]

    def _applicable(self, theorem_id: str) -> list[Theorem]:
        forms = self._served(theorem_id)
        return [form for form in forms if not form.needs or form.needs.is_met(self.instance)]

    def _why_inapplicable(self, theorem_id: str) -> Needs:
        if not (forms := self._served(theorem_id)):
            return OTHER_ESTIMATOR[self.instance.estimator.kind]
        return Needs(str(forms[0].needs or "another problem"))

    @cached_property
    def omitted(self) -> dict[str, Needs]:
        """The results that get no row unless they are asked for, each with its reason."""
        return {
            name: self._why_inapplicable(name)
            for name in catalog.all_ids()
            if not self._applicable(name)
            and not any(form.needs and form.needs.keeps_row for form in self._served(name))
        }

    @cached_property
    def least_norm_bound(self) -> Result | None:
        """The result behind Bmin."""
        records = (t for t in catalog.RECORDS if (t.on, t.direction) == ("norm", "upper"))
        return best_of(map(self.result, dict.fromkeys(record.id for record in records)))

    @cached_property
    def least_radius(self) -> Real | None:
        """Bmin. A norm bound may lie below ‖w*‖, but the paper's balls must contain w*."""
        if (least := self.least_norm_bound) is None or least.number is None:
            return None
        signal = self.geometry_cache.signal_norm.ends[1]
        return max(least.number, signal) if signal < math.inf else least.number

    @cached_property
    def ball(self) -> Real | None:
        """B, or None if it is given through a Bmin that does not exist."""
        if self.instance.needs_least_norm_bound:
            return None if self.least_radius is None else self.instance.ball(self.least_radius)
        return self.instance.ball()

    def radius(self) -> Real:
        """B, for a statement."""
        if self.ball is None:
            raise Unavailable(Obstacle.NO_RADIUS)
        # B = 1 must reach ‖(0.6, 0.8)‖, however that was rounded. A larger ball is safe.
        signal = self.geometry_cache.signal_norm.ends[1] if self.geometry_cache.body.is_norm else 0
        return signal if self.ball < signal <= self.ball * (1 + 1e-10) else self.ball

    def bound(self, theorem_id: str, share: Fraction, *, searching: bool) -> Real:
        """The number of a result that a statement rests on."""
        result = self.result(theorem_id, share)
        if (number := result.forecast if searching else result.number) is None:
            raise Unavailable(RestsOn(theorem_id, share, result.causes))
        return number

    def _best_form(self, theorem_id: str, share: Fraction) -> Result:
        served = self._served(theorem_id)
        first = (served or catalog.forms(theorem_id))[0]
        if served and first.noise == "gaussian" and not GAUSSIAN_NOISE.is_met(self.instance):
            return Result(theorem=first, status="not-met", causes=(Needs(str(GAUSSIAN_NOISE)),))
        inputs = self.scope(0, share, searching=True)
        forms = [
            form
            for form in self._applicable(theorem_id)
            if form.when is None or not hypotheses.shortfall(form.when, inputs)
        ]
        if not forms:
            cause = self._why_inapplicable(theorem_id)
            return Result(theorem=first, status="not-met", causes=(cause,))
        # The choice is made before any final draw, since the luckiest draw would be no bound.
        choices = [self._best_split(form, share) for form in forms if not form.sampled]
        sampled = [form for form in forms if form.sampled]
        if sampled and all(self._sampling_may_gain(choice, share) for choice in choices):
            choices += [self._best_split(form, share) for form in sampled]
        best, *others = sorted(choices, key=lambda choice: choice.score.key)
        result = self._conclude(best, share)
        if result.status == "failed" and others and not others[0].score.shortfall:
            return self._conclude(others[0], share)
        return result

    def _sampling_may_gain(self, choice: _Choice, share: Fraction) -> bool:
        """Sampling gains where a closed form is near the limit of a hypothesis, and from the k
        coordinates that the closed form leaves unused."""
        if choice.score.shortfall:
            return True
        scope = self.scope(choice.k, share, searching=True)
        ratio = max(hypotheses.side_ratio(relation, scope) for relation in choice.form.hypotheses)
        return not (ratio**2 + choice.k / self.instance.n) / 2 < _LEAST_GAIN

    def _score(self, theorem: Theorem, share: Fraction, k: int) -> SplitScore:
        scope = self.scope(k, share, searching=True)
        shortfall, bound = 0.0, math.inf
        try:
            for relation in hypotheses.split_relations(theorem):
                shortfall = max(shortfall, hypotheses.shortfall(relation, scope))
                if shortfall == math.inf:
                    return HOPELESS
            bound = theorem.side * scope.end(theorem.bound, theorem.side)
        except Unavailable:
            pass
        except ComputationError:
            return HOPELESS
        return SplitScore(shortfall, bound if bound == bound else math.inf)

    @cached_property
    def _landmarks(self) -> list[int]:
        spectrum = self.instance.floor
        return spectrum.landmarks(int(min(spectrum.rank - 1, EXACT_COUNT)))

    @cached_property
    def _flat_tail(self) -> Tail | None:
        """The largest Σ₂ whose coordinates are all alike: flat, and free of signal."""
        spectrum, is_sampled = self.instance.floor, self.geometry_cache.is_sampled
        if spectrum.basis is not None or is_sampled or spectrum is not self.instance.ceiling:
            return None
        tails = map(spectrum.split, self._landmarks)
        return next((tail for tail in tails if tail.is_flat and not tail.signal_mass), None)

    def _most_split(self, theorem: Theorem) -> int:
        """No larger split can be better."""
        n, c1 = self.instance.n, min(self.constants.c1, 1)
        pays_for_k = quantities.k in theorem.symbols
        most = int(min(self.instance.floor.rank - 1, EXACT_COUNT))
        if pays_for_k and c1:
            most = min(most, int(n / c1**2))
        # Taking j of a flat tail's d variances gains at most j/d, and costs C₁·j/2n or more.
        flat = self._flat_tail
        if flat and (not pays_for_k or flat.rank * c1 > 8 * n):
            most = min(most, flat.k)
        return max(most, 0)

    def _best_split(self, theorem: Theorem, share: Fraction) -> _Choice:
        score = partial(self._score, theorem, share)
        k = theorem.best_split if self.instance.split is None else self.instance.split
        if k is not None:
            return _Choice(theorem, k, score(k))
        k, best = best_split(
            score,
            most=self._most_split(theorem),
            n=self.instance.n,
            landmarks=self._landmarks,
            rough=self.geometry_cache.is_sampled or theorem.sampled,
        )
        return _Choice(theorem, k, best)

    def _conclude(self, choice: _Choice, share: Fraction) -> Result:
        theorem, k, score = choice
        references = filter(None, (DECLARED[symbol].rests_on for symbol in theorem.symbols))
        rests_on = next((self.result(name, part * share) for name, part in references), None)
        row = conclude(theorem, self.scope(k, share), rests_on)
        forecast = row.number
        if row.is_drawn:
            is_expected = row.status != "failed" and not score.shortfall and score.bound < math.inf
            forecast = theorem.side * score.bound if is_expected else None
        return dataclasses.replace(
            row,
            forecast=forecast,
            split=k if theorem.has_split else None,
            norm_split=rests_on.split if rests_on else None,
        )
