import math
import pickle
import tracemalloc
from fractions import Fraction

import mpmath
import numpy as np
import pytest

import boundcalc
from boundcalc import ComputationError, InputError
from boundcalc.model.instance import Instance
from boundcalc.numerics.numbers import mp


def spectrum(text=None, n=10, **options):
    return Instance(boundcalc.problem(spectrum=text, n=n, **options)).spectrum


def trace(text, k=0):
    return spectrum(text).split(k).power_sum(1)


@pytest.mark.parametrize(
    ("text", "k", "expected"),
    [
        ("inf: i^-1.1", 0, mpmath.zeta(1.1)),  # mpmath.nsum gives 4.53
        ("inf: i^-1.0001", 0, mpmath.zeta(mpmath.mpf("1.0001"))),
        ("inf: i^-2", 10**20, 1e-20),  # mpmath.quad gives 3.7e-22
        ("inf: i^-sqrt(2)", 7, mpmath.zeta(math.sqrt(2), 8)),
        ("inf: log(i)/i^2", 0, -mpmath.zeta(2, derivative=1)),
        ("inf: 1/i - 1/(i+1)", 999, 1e-3),
        ("inf: log(1 + 1/i^2)", 0, math.log(math.sinh(math.pi) / math.pi)),
        ("inf: 2^-i", 100, 2.0**-100),
        ("inf: exp(-i/10^9)", 0, 1 / math.expm1(1e-9)),
        ("inf: i*exp(-i/10)", 0, 1 / (2 * math.sinh(0.05)) ** 2),
        ("inf: 1/(1 + exp(i - 1000))", 0, 999.5),
        ("inf: 1/(1 + (i - 10^6)^2)", 0, math.pi / math.tanh(math.pi) - 1e-6),
        ("10^12: i", 10**11, 9e11 * (9e11 + 1) / 2),
        ("10^9: 1 + 10^20*exp(i - 10^9)", 0, 1e9 + 1e20 / (1 - 1 / math.e)),
        ("10^20: (1 + 10^-17)^(i - 10^20)", 0, 1e17),  # a float sees 1^x here, whatever x is
        ("65536: 1/(1 + exp(i - 46000)) + 1/(1 + exp(i - 55000))", 0, 100999),
        ("exp(3000): 1/i + exp(-1000 - i/exp(1000))", 0, 3001 + np.euler_gamma),
        ("inf: i^-2 + exp(-10^6)/(1 + (i/exp(10^6))^2)", 0, math.pi**2 / 6 + math.pi / 2),
        ("exp(10^6): 1/i", 0, 1e6 + np.euler_gamma),
        ("exp(10^6): exp(-i) + exp(-10^6)", 0, 1 + 1 / (math.e - 1)),
        ("1: 1; exp(10^60): exp(-10^60)", 0, 2),
        ("exp(100): 0; 10: exp(100)/i", 0, 10),
        ("inf: (2+(-1)^i)/i^2", 0, math.pi**2 / 4),
        ("inf: (2+(-1)^i)/i^2", 2, math.pi**2 / 4 - 1 - 3 / 4),
        ("3: 0; inf: (1-(-1)^(i^2+1))/i^2", 0, math.pi**2 / 12 - 1 / 2),
        ("inf: 2^-i + (-1/3)^i", 0, 3 / 4),
        ("inf: exp(-i) + (-1/pi)^i", 0, 1 / (math.e - 1) - 1 / (math.pi + 1)),
        ("inf: 1/(-(-pi))^i", 0, 1 / (math.pi - 1)),
        ("10^9 + 1: 2 + (-1)^i", 10**8, 2 * 10**9 + 1 - 3 * 10**8),
    ],
)
def test_traces_against_closed_forms(text, k, expected):
    total = trace(text, k)
    assert float(total.value) == pytest.approx(float(expected), rel=2e-11)
    assert total.error < 1e-10


def test_the_slowest_benign_sum():
    # mpmath.nsum gives 3.272. Here: a head, then the tail's integral by the midpoint rule.
    i = np.arange(1.0, 1e6 + 1)
    edge = 1e6 + 0.5
    shift = mpmath.quad(
        lambda x: 1 / (x * (x + 1) * mpmath.log(x + 1) ** 2), [edge, 1e8, 1e12, 1e16]
    )
    expected = math.fsum(1 / (i * np.log(i + 1) ** 2)) + 1 / math.log(edge + 1) + float(shift)
    assert float(trace("inf: 1/(i*log(i+1)^2)").value) == pytest.approx(expected, rel=1e-11)
    assert expected == pytest.approx(3.387736, abs=1e-6)


def test_a_sum_whose_mass_lies_at_a_huge_end():
    total = trace("exp(10^60): i^(-1/2)").value
    with mpmath.workdps(120):
        expected = 2 * mpmath.exp(mpmath.mpf(10) ** 60 / 2)
        assert float(mpmath.mpf(total) / expected) == pytest.approx(1, rel=1e-11)


@pytest.mark.parametrize(
    "value",
    [
        "1",
        "1/i",
        "1/(i*log(i+1))",
        "1 - 1/i",
        "exp(-i) + exp(-10^6)",
        "i^-2 + 10^-99/i",
        "i^-0.999",
        "i^-(1 - exp(-1000))/log(i+1)^2",
        "i^-(sqrt(8) - 2*sqrt(2) + 1)",
        "sqrt(2*i + 1) - sqrt(2*i)",
        "2^i/(i*2^i + 1)",
    ],
)
def test_divergence_is_reported(value):
    total = trace(f"inf: {value}")
    assert (total.value, total.method) == (mp.inf, "the sum diverges")


def test_convergence_that_cannot_be_told_is_a_failure():
    with pytest.raises(ComputationError, match="could not establish whether"):
        trace("inf: i^-(sqrt(3 + 2*sqrt(2)) - sqrt(2))")  # the exponent is 1 in disguise


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("3: -1", "negative"),
        ("100: 50 - i", "negative at i = 51"),
        ("inf: 1/i^2 - 10^-18", "negative at i = 1000000001"),
        ("inf: 1/i - exp(-1000)", "negative at i = 1.97"),
        ("10^9: (i - 10^5)^2 - 1/2", "negative at i = 100000"),
        ("10^9: 1/(i - 77)^2", "divides by zero"),
        ("inf: (1 + 2*(-1)^(i+1))/i^2", "negative at i = 2"),
        ("10^5: 1 + (-1)^(i*(i+1)/2)", "could not establish where"),
        ("100: 2 + (-1)^(i/2)", "power that is fractional at i = 1"),
        ("-1: 1", "count '-1' is negative"),
        ("1/2: 1", "no coordinates"),
        ("i: 1", "cannot use i"),
    ],
)
def test_bad_spectra(text, cause):
    with pytest.raises(InputError, match=cause):
        spectrum(text)


VALUES = {
    "1/4": lambda i: 0 * i + 0.25,
    "0": lambda i: 0 * i,
    "3": lambda i: 0 * i + 3,
    "9/i": lambda i: 9 / i,
    "i/97": lambda i: i / 97,
    "i*exp(-i/40)/7": lambda i: i * np.exp(-i / 40) / 7,
    "(i - 60.25)^2/999": lambda i: (i - 60.25) ** 2 / 999,
    "2 + (-1)^i": lambda i: 2 + (-1) ** i,
}


def random_blocks(random, counts):
    names = random.choice(list(VALUES), len(counts))
    i = np.split(np.arange(1.0, sum(counts) + 1), np.cumsum(counts)[:-1])
    text = "; ".join(f"{count}: {name}" for count, name in zip(counts, names, strict=True))
    return text, np.concatenate([VALUES[name](part) for name, part in zip(names, i, strict=True)])


@pytest.mark.parametrize("seed", range(12))
def test_splits_agree_with_sorting_an_array(seed):
    random = np.random.default_rng(seed)
    text, variances = random_blocks(random, random.integers(30, 90, 4))
    signal_text, signal = random_blocks(random, random.integers(5, 40, 3))
    signal = np.pad(signal, (0, len(variances) - len(signal)))
    whole = spectrum(text, signal=signal_text)
    assert whole.rank == np.count_nonzero(variances)
    for k in random.integers(0, whole.rank, 6):
        rest = variances.copy()
        rest[np.argsort(-variances.round(13), kind="stable")[:k]] = 0
        tail = whole.split(int(k))
        assert tail.variances() == pytest.approx(rest)
        assert float(tail.largest) == pytest.approx(rest.max())
        assert float(tail.power_sum(Fraction(1, 2)).value) == pytest.approx(
            np.sqrt(rest).sum(), 1e-11
        )
        assert float(tail.signal_energy) == pytest.approx(rest @ signal**2, 1e-11)
        assert float(tail.signal_mass) == pytest.approx((rest > 0) @ signal**2, 1e-11)


def test_a_signal_is_placed_exactly_after_a_huge_block():
    whole = spectrum("5: 1; exp(1000): 0; 3: 2", signal="exp(1000): 0; 6: 1")
    assert whole.signal_energy == 2  # only the last of the six falls on a variance of 2


@pytest.mark.parametrize("variance", ["1", "1 + 1/i"])
@pytest.mark.parametrize("place", [700, 3000.5, 10**12])
def test_a_narrow_bump_in_the_signal_is_not_missed(variance, place):
    whole = spectrum(f"10^13: {variance}", signal=f"10^13: 10^-9 + 100*exp(-(i - {place})^2)")
    near = np.arange(-40, 40) + math.floor(place)
    bump = 100 * np.exp(-((near - place) ** 2))
    squares = bump**2 + 2e-9 * bump
    energy = 1e-5 + squares @ (1 + (variance != "1") / near)
    assert float(whole.split(0).signal_mass) == pytest.approx(1e-5 + squares.sum(), rel=1e-11)
    assert float(whole.signal_energy) == pytest.approx(energy, rel=1e-11)


@pytest.mark.parametrize(
    "options",
    [
        {"d": 99, "signal": np.arange(1, 20) * 1e-170},
        {"d": 99, "signal": np.arange(1, 20) * 1e160},
        {"eigenvalues": np.arange(1.0, 99), "signal": "50: 1e170"},
        {"covariance": [[2, 1], [1, 2]], "signal": "1: 1e-400"},
        {"d": 2, "hull": np.eye(2) * 1e-170},
    ],
)
def test_scales_that_floats_would_lose_are_refused(options):
    with pytest.raises(InputError, match="change its units"):
        spectrum(**options)


def test_an_infinite_signal():
    whole = spectrum("2: 1; inf: i^-2", signal="inf: 1/i")
    assert float(whole.signal_energy) == pytest.approx(math.pi**4 / 90 + 1 / 4 - 1 / 16, rel=1e-11)


def test_an_alternating_signal():
    squares = 5 * math.pi**2 / 6 - 4 * math.pi**2 / 12  # Σ (5 + 4(−1)^i)/i²
    for variance, energy in (("2", 2 * squares), ("i^-2", (5 - 4 * 7 / 8) * math.pi**4 / 90)):
        whole = spectrum(f"inf: {variance}", signal="inf: (2+(-1)^i)/i")
        assert float(whole.signal_energy) == pytest.approx(energy, rel=1e-11)
        assert float(whole.signal_squares.power_sum(1)) == pytest.approx(squares, rel=1e-11)


@pytest.mark.parametrize("norm", ["l1", "l2"])
def test_an_alternating_formula_predicts_as_its_values_do(norm):
    i = np.arange(1.0, 302)
    listed = {"eigenvalues": (2 + (-1) ** i) / i, "signal": (1 - (-1) ** i) / i}
    typed = {"spectrum": "301: (2+(-1)^i)/i", "signal": "301: (1-(-1)^i)/i"}
    risks = [
        boundcalc.predict(boundcalc.problem(norm=norm, n=30, **p)).risk for p in (listed, typed)
    ]
    assert risks[1] == pytest.approx(risks[0], rel=1e-8)


def test_many_listed_values_agree_with_plain_sums():
    variances = np.random.default_rng(0).lognormal(0, 3, 100_000)
    tail = spectrum(eigenvalues=variances).split(1234)
    for power in (0.5, 1, 2):
        expected = math.fsum(np.sort(variances)[:-1234] ** power)
        assert float(tail.power_sum(power).value) == pytest.approx(expected, rel=1e-11)


def test_memory_does_not_grow_with_the_dimension():
    tracemalloc.start()
    boundcalc.width(
        boundcalc.problem(spectrum="10^29: i^(-1/3); exp(10^60): 10^-70", split="10^20")
    )
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30e6


def test_problems_and_results_can_be_sent_to_other_processes():
    evaluation = boundcalc.evaluate(boundcalc.problem("junk-l1", norm="l2"), theorems="theorem-5")
    assert pickle.loads(pickle.dumps(evaluation)).to_dict() == evaluation.to_dict()


def test_global_precision_is_left_alone():
    before = mpmath.mp.prec, mpmath.iv.prec
    trace("inf: i^-3")
    assert (mpmath.mp.prec, mpmath.iv.prec) == before == (53, 53)


def test_splits_of_interleaved_blocks_in_any_order_match_a_sort():
    whole, index = spectrum("300: 1/i; 300: 2/i; 50: 1/200; 300: i/10^5"), np.arange(1, 951)
    values = np.r_[1 / index[:300], 2 / index[300:600], [1 / 200] * 50, index[650:] / 1e5]
    order = np.argsort(-values, kind="stable")
    for k in np.random.default_rng(0).permutation(950)[:60].tolist():
        assert np.flatnonzero(whole.split(k).variances() == 0).tolist() == sorted(order[:k])
