"""Evaluates results for one problem: chooses each one's form and split, and checks it."""

import dataclasses
import math
from fractions import Fraction
from functools import cached_property

from boundcalc import defaults
from boundcalc.analysis import hypotheses
from boundcalc.analysis.causes import Needs, Obstacle, RestsOn, Unavailable
from boundcalc.analysis.conclusion import concluded
from boundcalc.analysis.results import Result, best_of
from boundcalc.analysis.split_search import HOPELESS, SplitScore, best_split
from boundcalc.analysis.symbol_values import SymbolValues
from boundcalc.errors import ComputationError, InputError
from boundcalc.expressions.parser import Typed
from boundcalc.geometry.cache import GeometryCache
from boundcalc.model.instance import Instance
from boundcalc.model.spectrum.tail import Tail
from boundcalc.model.spectrum.whole import DenseSpectrum
from boundcalc.numerics.numbers import EXACT_COUNT, Real
from boundcalc.theorems import catalog, quantities
from boundcalc.theorems.claims import Theorem
from boundcalc.theorems.context import Constants, SplitContext
from boundcalc.theorems.requirements import GAUSSIAN_NOISE
from boundcalc.theorems.symbols import DECLARED

WHOLE = Fraction(1)
OTHER_ESTIMATOR = {
    "interpolator": Needs("a positive penalty"),
    "penalised": Needs("a penalty of 0, as it is about interpolators"),
}
_ROOMY = 0.04  # the gain is about half of this, and an estimate must promise 2%


class Calculator:
    def __init__(
        self,
        instance: Instance,
        *,
        c1: Typed = defaults.C1,
        c2: Typed = defaults.C2,
        budget: Typed = defaults.BUDGET,
        for_every_n: bool = False,
    ) -> None:
        options = {"c1": c1, "c2": c2, "the budget": budget}
        values = {role: instance.option(typed, role) for role, typed in options.items()}
        for role in (role for role, value in values.items() if value < 0):
            raise InputError(f"{role} cannot be negative")
        self.instance, self.constants = instance, Constants(values["c1"], values["c2"])
        most = int(min(values["the budget"], 10**18))
        self.geometry_cache = GeometryCache(instance, budget=most, for_every_n=for_every_n)
        self._scopes: dict[tuple[int, tuple[int, int], bool], SymbolValues] = {}
        self._results: dict[tuple[str, Fraction], Result] = {}

    def scope(self, k: int, share: Fraction = WHOLE, *, searching: bool = False) -> SymbolValues:
        key = k, share.as_integer_ratio(), searching
        if (scope := self._scopes.get(key)) is None:
            context = SplitContext(self.geometry_cache, k, self, self.constants, share, searching)
            unsplit = self.scope(0, share, searching=searching) if k else None
            scope = self._scopes[key] = SymbolValues(context, unsplit)
        return scope

    def _mismatch(self, theorem: Theorem) -> Needs | None:
        """Why the record is not about this problem. Every row passes through here, so none can
        speak for an estimator that it does not serve."""
        if (kind := self.instance.estimator.kind) not in theorem.estimators:
            return OTHER_ESTIMATOR[kind]
        if theorem.needs and not theorem.needs.is_met(self.instance):
            return Needs(theorem.needs.description)
        return None

    def _fits(self, theorem: Theorem) -> bool:
        return self._mismatch(theorem) is None

    def _why_no_form(self, theorem_id: str) -> Needs:
        forms, kind = catalog.forms(theorem_id), self.instance.estimator.kind
        nearest = next((form for form in forms if kind in form.estimators), forms[0])
        return self._mismatch(nearest) or Needs("another problem")

    def _is_listed(self, theorem: Theorem) -> bool:
        serves = self.instance.estimator.kind in theorem.estimators
        return self._fits(theorem) or bool(serves and theorem.needs and theorem.needs.keeps_row)

    @cached_property
    def omitted(self) -> dict[str, Needs]:
        """The results that get no row unless they are asked for, each with its reason."""
        listed = {record.id for record in catalog.RECORDS if self._is_listed(record)}
        return {name: self._why_no_form(name) for name in catalog.all_ids() if name not in listed}

    @cached_property
    def least_norm_bound(self) -> Result | None:
        """The result behind Bmin."""
        records = (t for t in catalog.RECORDS if (t.on, t.direction) == ("norm", "upper"))
        return best_of(map(self.result, dict.fromkeys(t.id for t in records if self._fits(t))))

    @cached_property
    def least_radius(self) -> Real | None:
        """Bmin. A local bound may lie below ‖w*‖, which the paper's balls must hold."""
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
        if self.ball is None:
            raise Unavailable(Obstacle.NO_RADIUS)
        # B = 1 must reach ‖(0.6, 0.8)‖, however that was rounded. A larger ball is safe.
        reach = self.geometry_cache.signal_norm.ends[1] if self.geometry_cache.body.is_norm else 0
        return reach if self.ball < reach <= self.ball * (1 + 1e-10) else self.ball

    def bound(self, theorem_id: str, share: Fraction, *, searching: bool) -> Real:
        result = self.result(theorem_id, share)
        if (number := result.forecast if searching else result.number) is None:
            raise Unavailable(RestsOn(theorem_id, share, result.causes))
        return number

    def result(self, theorem_id: str, share: Fraction = WHOLE) -> Result:
        """The result at that share of δ, in its best form and on its best split."""
        if (theorem_id, share) not in self._results:
            self._results[theorem_id, share] = self._best_form(theorem_id, share)
        return self._results[theorem_id, share]

    def _best_form(self, theorem_id: str, share: Fraction) -> Result:
        forms = catalog.forms(theorem_id)
        serves = any(self.instance.estimator.kind in form.estimators for form in forms)
        if serves and forms[0].noise == "gaussian" and not GAUSSIAN_NOISE.is_met(self.instance):
            cause = Needs(GAUSSIAN_NOISE.description)
            return Result(theorem=forms[0], status="not-met", causes=(cause,))
        inputs = self.scope(0, share, searching=True)
        usable = [
            form
            for form in forms
            if self._fits(form) and (form.when is None or not hypotheses.miss(form.when, inputs))
        ]
        if not usable:
            return Result(
                theorem=forms[0], status="not-met", causes=(self._why_no_form(theorem_id),)
            )
        # The choice is made before any final draw, since picking the luckiest would be no bound.
        choices = [(form, *self._best_split(form, share)) for form in usable if not form.sampled]
        held = (self._is_roomy(form, k, share) for form, k, merit in choices if not merit.shortfall)
        if len(choices) < len(usable) and not any(held):
            choices += [(form, *self._best_split(form, share)) for form in usable if form.sampled]
        choices.sort(key=lambda choice: choice[2].key)
        result = self._conclude(*choices[0], share)
        if result.status == "failed" and len(choices) > 1 and not choices[1][2].shortfall:
            return self._conclude(*choices[1], share)
        return result

    def _is_roomy(self, theorem: Theorem, k: int, share: Fraction) -> bool:
        """Whether sampling could gain too little to be worth an estimate. It gains where the form
        nears its limits, and from the k coordinates that the form leaves unused."""
        scope = self.scope(k, share, searching=True)
        strain = max(hypotheses.strain(relation, scope) for relation in theorem.hypotheses)
        return bool(strain**2 + k / self.instance.n < _ROOMY)

    def _merit(self, theorem: Theorem, k: int, share: Fraction) -> SplitScore:
        scope = self.scope(k, share, searching=True)
        misses, bound = [0.0], math.inf
        try:
            for relation in hypotheses.split_relations(theorem):
                misses.append(hypotheses.miss(relation, scope))
                if misses[-1] == math.inf:
                    return HOPELESS
            bound = theorem.side * scope.end(theorem.bound, theorem.side)
        except Unavailable:
            pass
        except ComputationError:
            return HOPELESS
        return SplitScore(max(misses), bound if bound == bound else math.inf)

    @cached_property
    def _landmarks(self) -> list[int]:
        spectrum = self.instance.floor
        return spectrum.landmarks(int(min(spectrum.rank - 1, EXACT_COUNT)))

    @cached_property
    def _flat_tail(self) -> Tail | None:
        """The largest Σ₂ that is flat and free of signal, where its coordinates are all alike."""
        spectrum = self.instance.floor
        if isinstance(spectrum, DenseSpectrum) or not self.geometry_cache.is_exact:
            return None
        tails = map(spectrum.split, self._landmarks)
        return next((tail for tail in tails if tail.is_flat and not tail.signal_mass), None)

    def _most_split(self, theorem: Theorem) -> int:
        """No larger split can be better."""
        spectrum, n = self.instance.floor, self.instance.n
        pays_for_k = quantities.k in theorem.symbols
        most = int(min(spectrum.rank - 1, EXACT_COUNT))
        if pays_for_k:
            most = min(most, int(n / min(self.constants.c1, 1) ** 2) if self.constants.c1 else most)
        # Taking j of a flat tail's d variances gains at most j/d, and costs C₁·j/2n or more.
        flat = self._flat_tail
        if flat and (not pays_for_k or flat.rank * min(self.constants.c1, 1) > 8 * n):
            most = min(most, flat.k)
        return max(most, 0)

    def _best_split(self, theorem: Theorem, share: Fraction) -> tuple[int, SplitScore]:
        k = theorem.best_split if self.instance.split is None else self.instance.split
        if k is not None:
            return k, self._merit(theorem, k, share)
        return best_split(
            lambda k: self._merit(theorem, k, share),
            most=self._most_split(theorem),
            n=self.instance.n,
            landmarks=self._landmarks,
            rough=self.geometry_cache.is_sampled or theorem.sampled,
        )

    def _conclude(self, theorem: Theorem, k: int, merit: SplitScore, share: Fraction) -> Result:
        references = [DECLARED[s].rests_on for s in theorem.symbols]
        rests_on = next((self.result(r[0], r[1] * share) for r in references if r), None)
        row = concluded(theorem, self.scope(k, share), rests_on)
        foreseen = row.status != "failed" and not merit.shortfall and merit.bound < math.inf
        expected = theorem.side * merit.bound if foreseen else None
        forecast = expected if row.is_drawn else row.number
        return dataclasses.replace(
            row,
            forecast=forecast,
            split=k if theorem.has_split else None,
            norm_split=rests_on.split if rests_on else None,
        )
