import numpy as np
import pytest
from scipy.linalg import toeplitz

import boundcalc
from boundcalc import InputError
from boundcalc.model.instance import Instance


@pytest.mark.parametrize("rho", [0.9, -0.5, 0])
def test_it_is_the_dense_matrix(rho):
    shared = {"n": 100, "signal": "10: 1/i"}
    stated = boundcalc.problem(toeplitz="rho^i", d="3*n", parameters={"rho": rho}, **shared)
    dense = boundcalc.problem(covariance=toeplitz(float(rho) ** np.arange(300)), **shared)
    result, expected = (boundcalc.evaluate(p, theorems="local-norm") for p in (stated, dense))
    assert result["local-norm"].bound == pytest.approx(expected["local-norm"].bound, rel=1e-6)
    assert result.predicted.risk == pytest.approx(expected.predicted.risk, rel=1e-9)


def test_against_simulated_autoregressions():
    n, d, rho, trials = 50, 200, 0.8, 400
    rng, signal = np.random.default_rng(0), np.r_[np.ones(4), np.zeros(d - 4)]
    rows = rng.standard_normal((trials, n, d))
    for j in range(1, d):
        rows[..., j] = rho * rows[..., j - 1] + (1 - rho**2) ** 0.5 * rows[..., j]
    errors = (
        np.array([np.linalg.lstsq(x, x @ signal + rng.normal(size=n))[0] for x in rows]) - signal
    )
    risks = 1 + np.sum(errors @ toeplitz(rho ** np.arange(d)) * errors, axis=1)
    problem = boundcalc.problem(toeplitz=f"{rho}^i", d=d, n=n, signal="4: 1")
    result = boundcalc.simulate(problem, trials=trials, theorems="local-risk")
    assert result.risk.mean == pytest.approx(risks.mean(), abs=5 * risks.std() / trials**0.5)
    assert result.evaluation.predicted.risk == pytest.approx(risks.mean(), rel=0.04)
    assert result.evaluation.best.bound > np.quantile(risks, 0.95)


def test_rounding_noise_is_no_rank():
    instance = Instance(boundcalc.problem(toeplitz="1 + (-1)^i/3", d=60, n=10))
    assert (instance.floor.rank, instance.ceiling.rank) == (2, 60)
    assert boundcalc.evaluate(instance.problem).best is None


def test_a_formula_has_no_printed_digits_to_blame():
    assert Instance(boundcalc.problem(toeplitz="(1 - 2^-22)^i", d=9, n=1)).floor.rank == 9
    with pytest.raises(InputError, match=r"negative eigenvalue .* largest of 3\.$"):
        Instance(boundcalc.problem(toeplitz="1 - i^4/10^8", d=3, n=1))


def test_sweeps_and_recipes(tmp_path):
    recipe = tmp_path / "ar.toml"
    recipe.write_text(
        'n = 4\nd = "k*n"\ntoeplitz = "r^i"\nsignal = "2: 1"\n[parameters]\nr = 0.5\nk = 2'
    )
    swept = boundcalc.sweep(recipe, ["r=0,0.25", "d=5:20:log3"], theorems="local-risk")
    assert [point.null_risk for point in swept.points] == pytest.approx([3] * 3 + [3.5] * 3)
    assert [row["d"] for row in swept.rows] == [5, 10, 20] * 2
    for options, rank, null in [
        ({"d": 6}, 6, 3),
        ({"toeplitz": "0.1^i"}, 8, 2.2),
        ({"spectrum": "3: 2"}, 3, 4),
    ]:
        spectrum = Instance(boundcalc.problem(recipe, **options)).spectrum
        assert (spectrum.rank, float(spectrum.signal_energy)) == (rank, pytest.approx(null))


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("eval --toeplitz 0.5^i -n 5", "give it with -d"),
        ("eval --toeplitz 0.5^i -n 200 -d n^2", "too large: d is 40000"),
        ("eval --toeplitz 1.1^i -n 5 -d 9", "at lag i = 1 it is 1.1"),
        ("eval --toeplitz 1/i -n 5 -d 9", "at i = 0"),
        ("eval --toeplitz 1-i^2/64 -n 5 -d 9", "negative eigenvalue"),
        ("eval --toeplitz 0.5^i -n 5 --spectrum 9:1", "keep one"),
        ("solve --toeplitz 0.5^i -d 2*n", "Give -d a number"),
        ("asymptotics --toeplitz 0.5^i -d 2*n", "only in numbers"),
    ],
)
def test_refusals(cli, command, cause):
    run = cli(*command.split())
    assert run.status == 2 and cause in " ".join(run.err.split())
