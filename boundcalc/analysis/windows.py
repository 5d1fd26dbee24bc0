"""Finds the ranges of n in which a result holds, without assuming that it stays true."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby, pairwise

from boundcalc.analysis.hypotheses import result_shortfall
from boundcalc.analysis.results import Result
from boundcalc.errors import InputError
from boundcalc.numerics.numbers import Real, mp
from boundcalc.numerics.work import TooMuchWork
from boundcalc.theorems import quantities

RESOLUTION = 1e-6


@dataclass(frozen=True)
class Probe:
    """One n. `shortfall` is 0 if the result holds there and reaches the target, and else the
    largest factor by which it fails."""

    outcome: Result | InputError
    shortfall: Real

    @property
    def key(self) -> tuple[bool, Real]:
        """Lower is better. Any bound that holds is nearer to a target than none."""
        return isinstance(self.outcome, InputError) or self.outcome.number is None, self.shortfall

    @property
    def distance(self) -> tuple[bool, bool, Real]:
        """As `key`, for choosing the closest miss. An n with no interpolator is never close."""
        checks = self.outcome.hypotheses if isinstance(self.outcome, Result) else ()
        possible = bool(checks) and all(h.met for h in checks if h.relation in quantities.STANDING)
        if isinstance(self.outcome, InputError) or self.outcome.number is None:
            return True, not possible, self.shortfall
        return False, not possible, self.outcome.theorem.side * self.outcome.number

    @property
    def failed(self) -> bool:
        """Whether the computation gave no verdict here."""
        return isinstance(self.outcome, Result) and self.outcome.status == "failed"


@dataclass(frozen=True)
class Window:
    """The result holds at both ends, and wherever it was tried between them.

    `last` is None if no end was found."""

    first: int
    last: int | None


def reaches(result: Result, target: Real | None) -> bool:
    if result.number is None:
        return False
    return target is None or result.theorem.side * (result.number - target) <= 0


def _between(low: int, high: int) -> int:
    return max(low + 1, math.isqrt(low * high))


class WindowSearch:
    """Tries values of n, and remembers each as a `Probe`."""

    def __init__(self, result_at: Callable[[int], Result], target: Real | None = None) -> None:
        self._result_at, self._target = result_at, target
        self.probes: dict[int, Probe] = {}

    def shortfall(self, n: int) -> Real:
        if n not in self.probes:
            try:
                result = self._result_at(n)
            except TooMuchWork:  # it would be spent again at every n
                raise
            except InputError as error:  # such as a signal that is too long at this n
                self.probes[n] = Probe(error, mp.inf)
            else:
                self.probes[n] = Probe(result, self._shortfall(result))
        return self.probes[n].shortfall

    def _shortfall(self, result: Result) -> Real:
        if result.number is None:
            return result_shortfall(result)
        if self._target is None or reaches(result, self._target):
            return mp.zero
        smaller, larger = sorted([result.number, self._target])
        return larger / smaller if smaller > 0 else mp.inf

    def descend(self, resolution: float = RESOLUTION) -> None:
        """Closes in on each dip of the shortfall, where a window may lie between two probes."""
        for _ in range(80):
            ns = sorted(self.probes)
            gaps: set[tuple[int, int]] = set()
            for place, n in enumerate(ns):
                around = ns[max(place - 1, 0) : place + 2]
                (unmet, here), keys = self.probes[n].key, [self.probes[m].key for m in around]
                if not 0 < here < mp.inf or min(keys) < (unmet, here):
                    continue
                # A dip that is convex in log n cannot go much deeper than its sides are high.
                if max(keys) > (unmet, here * (here + 1e-9) ** 0.25):
                    gaps.update(pairwise(around))
            gaps = {(low, high) for low, high in gaps if high - low > max(1, resolution * low)}
            if not gaps:
                return
            for low, high in gaps:
                self.shortfall(_between(low, high))

    def closest(self) -> int:
        """The n with the least shortfall near the best probe, to 1% of n."""
        while True:
            ns = sorted(self.probes)
            valid = (n for n in ns if isinstance(self.probes[n].outcome, Result))
            best = min(valid, key=lambda n: (self.probes[n].distance, -n))
            place = ns.index(best)
            around = pairwise(ns[max(place - 1, 0) : place + 2])
            gaps = [(low, high) for low, high in around if high - low > max(1, low / 100)]
            if not gaps or best == ns[-1] or self.probes[best].shortfall in (0, mp.inf):
                return best
            for low, high in gaps:
                self.shortfall(_between(low, high))

    def windows(self, *, first_only: bool = False) -> list[Window]:
        """The ranges in which every n that was tried succeeds, with their ends made precise."""
        while gaps := self._open_ends()[: 1 if first_only else None]:
            if first_only and any(
                not p.shortfall for n, p in self.probes.items() if n <= gaps[0][0]
            ):
                break
            for low, high in gaps:
                self.shortfall(_between(low, high))
        ns = sorted(self.probes)
        runs = [
            list(run) for fails, run in groupby(ns, lambda n: self.shortfall(n) > 0) if not fails
        ]
        return [Window(run[0], run[-1] if run[-1] < ns[-1] else None) for run in runs]

    def _open_ends(self) -> list[tuple[int, int]]:
        def is_open(low: int, high: int) -> bool:
            # The n at which a computation starts to fail is slow to find, and of little use.
            failed = self.probes[low].failed or self.probes[high].failed
            is_wide = high - low > max(1, (0.1 if failed else RESOLUTION / 2) * low)
            return is_wide and bool(self.shortfall(low)) != bool(self.shortfall(high))

        return [pair for pair in pairwise(sorted(self.probes)) if is_open(*pair)]


def holds_from(result_at: Callable[[int], Result], n: int) -> int | None:
    """The least larger n at which the result holds, if a short search finds it for sure."""
    search = WindowSearch(result_at)
    for before, after in pairwise(n * 16**step for step in range(9)):
        earlier, shortfall = search.shortfall(before), search.shortfall(after)
        if not shortfall or shortfall > 0.9 * earlier or search.probes[after].failed:
            break
    search.descend(resolution=0.1)
    windows = search.windows(first_only=True)
    if not windows or any(p.failed for at, p in search.probes.items() if at < windows[0].first):
        return None
    return windows[0].first
