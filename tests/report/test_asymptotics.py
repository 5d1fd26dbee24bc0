import csv
import io

import pytest

import boundcalc
from boundcalc.asymptotic.family import study_family
from boundcalc.asymptotic.worker import Worker
from boundcalc.studies.phases import decide_grid

SLOW_NUMBERS = {"general", "no-split", "split-fails"}
STATED = {
    "consistent": {"spectrum": "inf: 1/(i*log(i+1)^2)"},
    "general": {"spectrum": "exp(n^(3/2)): log(i+1)^(-1/2)", "norm": "l1"},
    "no-split": {"spectrum": "n^2: exp(-i) + exp(-n/100)", "norm": "linf"},
    "no-split-l1": {"spectrum": "5: 1; 10*n: 1/n", "norm": "l1"},
    "infinite": {"spectrum": "inf: 1/i"},
    "split-fails": {"spectrum": "inf: 2^-i", "split": "sqrt(n)"},
    "undecided": {"spectrum": "n^2: (i - 50)^2"},
}


@pytest.fixture(scope="module")
def results():
    with Worker() as worker:
        found = {
            name: study_family(
                worker, boundcalc.problem(**stated), timeout=120, numeric=name not in SLOW_NUMBERS
            )
            for name, stated in STATED.items()
        }
        problem = boundcalc.problem(spectrum="n^p_1: α/i")
        found["grid"] = decide_grid(worker, problem, ["α=-1,1", "p_1=1:3:1/8"], timeout=120)
        problem = boundcalc.problem()
        found["list"] = decide_grid(worker, problem, "split=4,5,sqrt(n)", timeout=120)
    return found


def test_every_export_compiles(results, pdflatex):
    preamble = results["consistent"].latex(standalone=True).partition(r"\begin{document}")[0]
    shown = [*results.values(), boundcalc.show("conditions", "conditions-l2", "conditions-l1")]
    body = "\n".join(result.latex() for result in shown)
    assert "Output written" in pdflatex(rf"{preamble}\begin{{document}}{body}\end{{document}}")


def test_the_latex_is_an_argument_in_order(results):
    source = results["consistent"].latex()
    steps = [r"k = \lfloor n \, \log(n)^{-4/3} \rfloor", r"\asymp \log(n)^{-2/3} \to 0", "So "]
    places = [source.lower().index(step.lower()) for step in steps]
    assert places == sorted(places)
    assert "not the paper's" in results["no-split"].latex()


def test_every_result_fits_80_columns_and_has_every_format(results):
    for result in results.values():
        assert max(map(len, result.render().splitlines())) <= 80
        verdict = next(csv.DictReader(io.StringIO(result.render("csv"))))["verdict"]
        assert verdict in result.render("json")
        assert all("sufficient conditions" in result.render(form) for form in ("markdown", "html"))


def test_json_of_a_failure(results):
    members = results["no-split-l1"].to_dict()
    assert (members["split"], members["examined_split"]) == (None, "n/2")
    assert members["failing"] == "rank"
    assert [(c["name"], c["rate"], c["limit"]) for c in members["conditions"]] == [
        ("signal", "sqrt(log(n))/n", 0),
        ("rank", "n/log(n)", "inf"),
    ]


def test_a_varied_split_does_not_collide_with_the_witness(results):
    rows = results["list"].to_dict()["rows"]
    assert [(row["vary_split"], row["verdict"]) for row in rows] == [
        ("4", "split-fails"),
        ("5", "consistent"),
        ("sqrt(n)", "consistent"),
    ]
