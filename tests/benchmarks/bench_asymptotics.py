"""The time of `boundcalc asymptotics`: on the reference families, of their outcomes, of regions.

Run: python tests/benchmarks/bench_asymptotics.py
"""

import csv
import statistics
import sys
from pathlib import Path

from timing import BOUNDCALC, compare, compile_package, measure

FAMILIES = Path(__file__).parents[1] / "asymptotic" / "families.csv"
PEER = [sys.executable, "-c", "import sympy"]
TARGET, OUTCOME_TARGET, REGION_TARGET = 3, 1.25, 10
# The same command, with nothing done after the verdict.
VERDICT_ALONE = """
import functools, runpy, boundcalc.asymptotic.worker as worker
start = worker.Worker.__enter__
def start_and_patch(self):
    start(self)
    with worker.importing():
        from boundcalc.asymptotic import family
    family.decide_family = functools.partial(family.decide_family, outcome=False)
    family.predictions = lambda time_limit, problem: ()
    return self
worker.Worker.__enter__ = start_and_patch
runpy.run_module("boundcalc", run_name="__main__")
"""
REGIONS = [
    ("l2", "n^p: i^-a"),
    ("l2", "5: 1; n^p: n^-q"),
    ("l2", "inf: i^-a * log(i+1)^-b"),
    ("l1", "5: 1; exp(n^p): n^-q"),
    ("linf", "n^p: i^-a"),
]


def main():
    compile_package()
    measure([*BOUNDCALC, "asymptotics"])  # warms the disk's cache
    ratios, added = [], []
    for row in csv.DictReader(FAMILIES.read_text().splitlines()):
        options = [f"--{key}={row[key]}" for key in ("norm", "spectrum", "signal")]
        seconds = measure([*BOUNDCALC, "asymptotics", *options])[0]
        alone = measure([sys.executable, "-c", VERDICT_ALONE, "asymptotics", *options])[0]
        ratios.append(seconds / measure(PEER)[0])
        added.append(seconds / alone)
        print(f"{row['norm']:5} {row['spectrum']:35} {ratios[-1]:5.2f}x, {added[-1]:4.2f}x")
    median = statistics.median(ratios)
    print(f"median {median:.2f}x  (target {TARGET}x)  {'ok' if median <= TARGET else 'MISSED'}")
    outcome = statistics.median(added)
    met = [median <= TARGET, outcome <= OUTCOME_TARGET]
    print(f"outcome {outcome:.2f}x  (target {OUTCOME_TARGET}x)  {'ok' if met[1] else 'MISSED'}")
    for norm, spectrum in REGIONS:
        command = [*BOUNDCALC, "asymptotics", f"--norm={norm}", f"--spectrum={spectrum}"]
        peer = [*BOUNDCALC, "eval", "--norm=l2"]
        met.append(compare(f"{norm} {spectrum}", command, peer, most=REGION_TARGET, repeats=3))
    grid = ["--spectrum=n^p: i^-a", "--vary=a=1/10:1:1/10", "--vary=p=1:13/4:1/4"]
    ratio = measure([*BOUNDCALC, "asymptotics", *grid])[0] / measure(PEER)[0]
    print(f"a grid of 100 families {ratio:.1f}x")
    return all(met)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
