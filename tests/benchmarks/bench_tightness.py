"""Prints the tables of docs/reference/tightness.md. Exits with 1 if a target is missed."""

import sys

import boundcalc

SIZES = "100,1000,1e5,1e6,1e9"
RISK = "theorem-5,sharp-risk,local-risk,law-risk,local-floor,law-floor"
NORM = "theorem-4,sharp-norm,local-norm"
BALL = "theorem-1,sharp-uniform,local-uniform"
SPARSE = {"d": "4*n", "signal": "10: 1/2", "penalty": "best"}
# A title, the problem, its values of n, the trials, and the results.
TABLES = [
    ("ℓ2, junk features", {"recipe": "junk-l2"}, SIZES, 10_000, f"{RISK},{NORM}"),
    ("ℓ2, isotropic", {"d": "3*n"}, SIZES, 10_000, f"{RISK},{NORM}"),
    ("ℓ2, a power law", {"spectrum": "20*n: i^-1.5", "signal": "20*n: 1/i"}, SIZES, 2000, RISK),
    ("ℓ2, bartlett", {"recipe": "bartlett"}, SIZES, 2000, RISK),
    ("ℓ2, power-law", {"recipe": "power-law"}, SIZES, 2000, RISK),
    ("ridge", SPARSE, "100,1000,1e6", 2000, "law-risk,law-floor"),
    ("ℓ1, junk features", {"recipe": "junk-l1"}, "100,1000,1e5,1e6", 400, f"{RISK},{NORM}"),
    ("ℓ1, sparse", {"norm": "l1", "d": "20*n", "signal": "5: 1"}, "100,1000,1e5,1e6", 400, RISK),
    (
        "ℓ1, isotropic",
        {"norm": "l1", "d": "exp(n^2)"},
        "1000,1e6",
        200,
        "theorem-17,law-risk,theorem-16,local-norm",
    ),
    ("lasso", SPARSE | {"norm": "l1"}, "100,1000,1e6", 400, "law-risk,law-floor"),
    (
        "ℓ∞, junk features",
        {"recipe": "junk-linf"},
        SIZES,
        400,
        "theorem-5,sharp-risk,local-risk,theorem-4,sharp-norm",
    ),
    ("the ball, junk features", {"recipe": "junk-l2"}, SIZES, 2000, BALL),
    ("the ball, isotropic", {"d": "3*n"}, SIZES, 2000, BALL),
]


def shown(ratio):
    return (
        "–" if ratio is None else f"{ratio:.{2 if ratio > 2 else 4 if 0.99 < ratio < 1.01 else 3}f}"
    )


def table(title, stated, sizes, trials, results):
    """Prints it, and returns whether every law-risk meets its target."""
    sweep = boundcalc.sweep(
        boundcalc.problem(**stated), {"n": sizes}, theorems=results, simulate=True, trials=trials
    )
    names, by_n = results.split(","), {}
    for row in [*sweep.rows, *sweep.lower_bounds]:
        by_n.setdefault(row["n"], {})[row["id"]] = row
    print(f"\n{title}, {trials} trials\n\n| n | predicted | quantile | {' | '.join(names)} |")
    print("|--:" * (len(names) + 3) + "|")
    is_met = not sweep.contradicted
    for n, rows in by_n.items():
        first = rows[names[0]]
        risks = [f"{first[name]:.4f}" for name in ("predicted_risk", "risk_quantile")]
        ratios = [shown(rows[name]["tightness"]) for name in names]
        print(f"| {n:,}{'*' * bool(first['approximation'])} | {' | '.join(risks + ratios)} |")
        # At n = 100, ℓ1 barely finds a sparse signal, and its risk has a long tail.
        at_100 = 1.4 if title in ("ℓ1, sparse", "lasso") else 1.15
        if "law-risk" in rows and rows["law-risk"]["tightness"] > (at_100 if n < 1000 else 1.05):
            is_met = False
    print("" if is_met else "MISSED", flush=True)
    return is_met


if __name__ == "__main__":
    chosen = [each for each in TABLES if all(word in each[0] for word in sys.argv[1:])]
    met = [table(*each) for each in chosen]
    sys.exit(not all(met))
