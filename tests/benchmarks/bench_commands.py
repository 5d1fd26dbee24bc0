"""The speed of whole commands, each against a peer. Run it on a quiet machine."""

import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from itertools import chain
from pathlib import Path

import numpy as np
from timing import BOUNDCALC, compare, compile_package

PAPERS_AND_SHARP = [
    *(f"theorem-{number}" for number in range(1, 6)),
    *(f"corollary-{number}" for number in range(1, 4)),
    *(f"sharp-{subject}" for subject in ("risk", "norm", "uniform")),
]


def command(text, *more):
    return [*BOUNDCALC, *text.split(), *map(str, more)]


def start_up():
    imports = [sys.executable, "-c", "import sympy, scipy.special, typer, rich"]
    for norm in ("l1", "l2", "linf"):
        yield compare(
            f"eval --norm {norm} / imports", command(f"eval --norm {norm}"), imports, most=2.5
        )
    yield compare("--help / imports", command("--help"), imports, most=0.5)
    small, huge = (command("eval --norm l1 -n 10^6 -d", d) for d in ("exp(10^8)", "exp(10^60)"))
    yield compare("d = exp(10^60) / d = exp(10^8), time", huge, small, most=1.2)
    yield compare("d = exp(10^60) / d = exp(10^8), memory", huge, small, most=1.1, memory=True)


def studies(bare):
    yield compare("solve / eval", command("solve --theorem theorem-5"), bare, most=3)
    sweep = command("sweep --vary n=10^3:10^9:log200")
    chosen = [f"--theorem={id}" for id in PAPERS_AND_SHARP]
    local = "--theorem=local-risk,local-floor,local-norm,local-uniform"
    for label, more, most in [
        ("the paper's and sharp rows", chosen, 10),
        ("and the local rows", [*chosen, local], 15),
        ("the two law rows", ["--theorem=law-risk,law-floor"], 20),
    ]:
        yield compare(f"sweep of 200 n, {label} / eval", sweep + more, bare, most=most, repeats=1)
    sampled = command("eval --norm l1 -n 1000 --spectrum", "1: 1; 10^9: 1/100")
    yield compare("eval with the sampled l1 bound / eval", sampled, bare, most=5)


def predictions(bare):
    for label, more in [
        ("l2", []),
        ("l1 at d = exp(10^12)", ["--norm=l1", "-n", "10^6", "-d", "exp(10^12)"]),
        ("an infinite spectrum", ["-n", "10^6", "--spectrum", "inf: i^-1.5"]),
    ]:
        yield compare(f"predict, {label} / eval", command("predict", *more), bare, most=1.2)
    for norm in ("l2", "l1"):
        sweep = command(f"sweep junk-{norm} --vary n=10^3:10^9:log1000 --theorem none")
        yield compare(f"sweep of 1,000 {norm} predictions / eval", sweep, bare, most=5)


def varying_spectra(bare):
    blocks = command("eval", Path(__file__).parents[1] / "data" / "twenty_blocks.toml")
    yield compare("eval of twenty varying blocks / eval", blocks, bare, most=4)
    yield compare("eval bartlett / eval", command("eval bartlett"), bare, most=4)
    yield compare("eval power-law / eval", command("eval power-law"), bare, most=4)
    law = "--spectrum", "inf: i^-2"
    sweep = command("sweep --sigma 0.5 --vary n=100:1e6:log20 --signal", "inf: 1/i", *law)
    yield compare("sweep of 20 values of n on a power law / eval", sweep, bare, most=10, repeats=1)
    solve = command("solve --spectrum", "n^2: 1/(1+(i/n)^2)")
    yield compare("solve on a spectrum that moves with n / eval", solve, bare, most=10, repeats=1)
    l1 = command("eval --norm l1 -n 10^4", *law)
    yield compare("eval --norm l1 on a power law / eval", l1, bare, most=4)


def write_files(folder):
    random = np.random.default_rng(0)
    for size in (10**6, 10**7):
        np.savetxt(folder / f"{size}.txt", random.uniform(1, 2, size) / np.arange(1, size + 1))
    rows = random.standard_normal((4000, 2000)) / np.sqrt(np.arange(1, 2001))
    np.save(folder / "dense.npy", rows.T @ rows / len(rows))


def files(bare, folder):
    # A child's peak memory starts from its parent's, so this process must stay small.
    with ProcessPoolExecutor(1) as pool:
        pool.submit(write_files, folder).result()
    runs = [command("eval -n 1000 --eigenvalues", folder / f"{10**e}.txt") for e in (6, 7)]
    yield compare("10^6 eigenvalues as text / eval", runs[0], bare, most=4)
    for memory, what in enumerate(("time", "memory")):
        label = f"10^7 eigenvalues / 10^6, {what}"
        yield compare(label, *runs[::-1], most=12, memory=memory, repeats=3)
    peer = "import sys, numpy; numpy.linalg.eigh(numpy.load(sys.argv[1])); "
    peer += "from boundcalc.cli.app import main; main(['eval'])"
    dense = command("eval -n 100 --covariance", folder / "dense.npy")
    both = [sys.executable, "-c", peer, str(folder / "dense.npy")]
    yield compare("dense 2000 x 2000 / (eval + eigh)", dense, both, most=2)


if __name__ == "__main__":
    compile_package()
    bare = command("eval --norm l2")
    with tempfile.TemporaryDirectory() as scratch:
        groups = start_up(), studies(bare), predictions(bare), varying_spectra(bare)
        met = list(chain(*groups, files(bare, Path(scratch))))
    sys.exit(not all(met))
