"""--features, against fits to the first columns of the whole model's rows."""

import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.special import zeta

import boundcalc
from boundcalc import InputError
from boundcalc.model.instance import Instance

N, D, SIGMA = 60, 400, 0.3
MODEL = {"n": N, "spectrum": "5: 1; 395: 1/i", "signal": "3: 1; 397: 1/2", "sigma": SIGMA}
VARIANCES = np.r_[np.ones(5), 1 / np.arange(6, D + 1)]
SIGNAL = np.r_[np.ones(3), np.full(D - 3, 0.5)]


def whole_model_risks(features, norm, trials):
    rng, risks = np.random.default_rng(1), []
    for _ in range(trials):
        rows = rng.standard_normal((N, D)) * VARIANCES**0.5
        seen, y = rows[:, :features], rows @ SIGNAL + SIGMA * rng.standard_normal(N)
        if norm == "l2":
            w = np.linalg.lstsq(seen, y)[0]
        else:
            parts = linprog(np.ones(2 * features), A_eq=np.hstack([seen, -seen]), b_eq=y).x
            w = parts[:features] - parts[features:]
        risks.append(SIGMA**2 + VARIANCES @ (np.pad(w, (0, D - features)) - SIGNAL) ** 2)
    return np.array(risks)


@pytest.mark.parametrize(("features", "norm"), [(2, "l2"), (20, "l2"), (250, "l2"), (200, "l1")])
def test_every_risk_is_that_of_the_whole_model(features, norm):
    risks = whole_model_risks(features, norm, 400 if norm == "l2" else 50)
    problem = boundcalc.problem(**MODEL, features=features, norm=norm)
    found = boundcalc.simulate(problem, trials=len(risks), theorems=["local-risk", "local-floor"])
    evaluation, error = found.evaluation, risks.std() / len(risks) ** 0.5
    assert found.risk.mean == pytest.approx(risks.mean(), abs=5 * error)
    assert evaluation.predicted.risk == pytest.approx(risks.mean(), rel=0.05)
    assert evaluation.null_risk == pytest.approx(SIGMA**2 + VARIANCES @ SIGNAL**2, rel=1e-12)
    left_out = (VARIANCES * SIGNAL**2)[features:].sum()
    assert evaluation.noise == pytest.approx(SIGMA**2 + left_out, rel=1e-12)
    if features > N:
        floor, ceiling = evaluation.best_floor.bound, evaluation.best.bound
        assert evaluation.noise < floor < np.quantile(risks, 0.05)
        assert ceiling > np.quantile(risks, 0.95)


@pytest.mark.parametrize(
    ("model", "left_out"),
    [
        ({"spectrum": "inf: 1/i", "signal": "inf: 1/i", "features": "k*n"}, zeta(3, 26)),
        ({"eigenvalues": [1, 5, 2, 7], "signal": [1, 2, 3], "features": "k"}, 18),
        ({"spectrum": "exp(n^3): 1", "signal": "4: 2", "features": "k"}, 8),
    ],
)
def test_what_is_left_out(model, left_out):
    instance = Instance(boundcalc.problem(**model, n=10, sigma=0, parameters={"k": 2.5}))
    assert float(instance.sigma) ** 2 == pytest.approx(left_out, rel=1e-11)


def test_a_tight_guarantee_allows_for_the_error_of_that_sum():
    spectrum, signal = "1: 1; 10^29: 10^-29; inf: 1", "1: 1; 10^29: 0; inf: 1/(i - 10^29 - 1)"
    problem = boundcalc.problem(spectrum=spectrum, signal=signal, features="10^29 + 1", n=10**14)
    exact = boundcalc.problem(spectrum="1: 1; 10^29: 10^-29", sigma=(1 + zeta(2)) ** 0.5, n=10**14)
    found, least = (boundcalc.evaluate(p, theorems="local-risk").best for p in (problem, exact))
    assert 1e-11 < found.bound - least.bound < 1e-9


def test_a_sweep_descends_twice(cli):
    run = cli(
        *("sweep", "-n", 40, "-d", 400, "--signal", "10: 1", "--vary", "features=1:400:log9"),
        *("--theorem", "local-risk", "--format", "json"),
    )
    risks = {row["features"]: row["predicted_risk"] for row in run.json["rows"]}
    assert list(risks) == [1, 2, 4, 9, 20, 42, 89, 189, 400]
    assert risks[9] == pytest.approx(2 * (1 + 9 / 30))  # least squares, with one signal left out
    assert risks[1] > risks[20] < risks[42] > risks[400]
    assert any("signal that is left out" in note for note in run.json["problem"]["notes"])


def test_a_parameter_may_be_called_features(cli, tmp_path):
    recipe = tmp_path / "mine.toml"
    recipe.write_text('n = 5\nd = "features"\nsignal = "9: 1"\n[parameters]\nfeatures = 50\n')
    assert Instance(boundcalc.problem(recipe)).spectrum.rank == 50
    assert Instance(boundcalc.problem(recipe, parameters={"features": 70})).spectrum.rank == 70
    swept = boundcalc.sweep(recipe, "features=9,80", theorems="local-risk")
    assert [point.noise for point in swept.points] == [1, 1]
    assert swept.problem.features is None


def test_no_least_risk_is_claimed_for_the_whole_model(cli):
    words = cli("eval", "-n", 100, "-d", 2000, "--signal", "2000: 1/40", "--features", 400).words
    assert "σ² with the left-out signal is 2," in words and "the noise σ²" not in words


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        ({"d": 5, "features": 6}, "only 5 coordinates"),
        ({"d": 5, "features": "1/2"}, "must be from 1"),
        ({"d": 5, "signal": "6: 1"}, "signal has 6 coordinates"),
        ({"spectrum": "inf: 1", "signal": "inf: 1/sqrt(i)"}, "infinite variance"),
        ({"spectrum": "9: 5 - i"}, "negative"),
        ({"d": 5, "signal": "5: 1", "noise": "rademacher", "sigma": 0}, "mixture"),
        ({"covariance": np.eye(3) + 1}, "diagonal"),
        ({"eigenvalues": [1, 2, -1e-9], "signal": [1, 1, 1]}, "rounding"),
    ],
)
def test_refusals(model, cause):
    with pytest.raises(InputError, match=cause):
        Instance(boundcalc.problem(**{"n": 1, "features": 2} | model))


@pytest.mark.parametrize(
    "command",
    [["asymptotics"], ["asymptotics", "--vary", "features=5,6"], ["formula", "--split", 5]],
)
def test_work_in_symbols_refuses(cli, command):
    run = cli(*command, "junk-l2", "--features", "2*n")
    assert run.status == 2 and "--features is not covered" in run.err
