import numpy as np
import pytest

import boundcalc
from boundcalc import InputError
from boundcalc.model.instance import Instance

CLEAN = 'norm = "l1"\nn = 1e6\ndelta = 0.05\nB = 800\nspectrum = "k: 1; exp(n^2): 1/n^2"\n'
CLEAN += "[parameters]\nk = 5\n"


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "mine.toml").write_bytes(text.encode(encoding))
        return tmp_path / "mine.toml"

    return save


@pytest.mark.parametrize("recipe", boundcalc.list_recipes().recipes, ids=lambda recipe: recipe.name)
def test_every_built_in_recipe_cites_a_source_and_evaluates(recipe):
    assert recipe.source and recipe.description and recipe.text.startswith("#")
    evaluation = boundcalc.evaluate(boundcalc.problem(recipe.name), theorems="theorem-4")
    assert evaluation.results[0].status in ("holds", "not-met")


@pytest.mark.parametrize("text", [CLEAN, "\ufeff" + CLEAN, CLEAN.replace("\n", "\r\n\r\n")])
def test_a_recipe_as_people_save_it(saved, text):
    evaluation = boundcalc.evaluate(boundcalc.problem(saved(text)))
    assert evaluation["corollary-3"].bound == pytest.approx(1.615225952505)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('spectum = "5: 1"', "Did you mean 'spectrum'"),
        ("n = 10^6", "not valid TOML.*line 1.*need quotes"),
        ("d = 5\nn =\xa05", r"line 2.*\\xa0"),
        ("delta = 0,05", "not valid TOML"),
        ("n = [1]", "n must be a number"),
        ("sigma = nan", "not a number"),
        ("spectrum = 5", "text in quotes"),
        ('d = 5\nspectrum = "5: 1"', "both give the spectrum"),
        ('[parameters]\nspectrum = "5: 1"', "move it above"),
        (CLEAN + "sigma = 2", "option of its own"),
        (CLEAN + "a = 2", "no expression uses it"),
        ("format = 2\nn = 5", "version"),
        ("# nothing", "states no problem"),
    ],
)
def test_bad_recipes(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        boundcalc.problem(saved(text))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("d = 5000\nn = 1e99999999999999999999999", "n must be from 1"),
        ("d = 5\nn = 2\nsigma = -1e-99999999999999999999999", "cannot be negative"),
        ("n = 0x" + "f" * 5000, "digits"),
        ("n = " + "9" * 5000, "not valid TOML"),
        ("a." * 100_000 + "a = 1", "100 parts"),
        ('data = "a\\u0000b"', "null"),
        ('data = "~nobody-here/x"', "Cannot read"),
        ('data = "x"\nheader = "yes"', "true or false"),
        ('data = "x"\ndrop = [1.5]', "names and places"),
        ('data = "x"\ndrop.hull = 1', "tables are: data"),
    ],
    ids=lambda text: text[:20],
)
def test_extreme_values_in_a_recipe(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        Instance(boundcalc.problem(saved(text)))


def test_another_encoding_is_named(saved):
    with pytest.raises(InputError, match="UTF-8"):
        boundcalc.problem(saved(CLEAN, "utf-16"))


def test_a_number_below_floats_survives(saved):
    assert 0 < Instance(boundcalc.problem(saved("delta = 1e-400"))).delta < 1e-300


def test_options_override_the_recipe():
    assert Instance(boundcalc.problem("spiked", parameters={"k": 2}, n=100)).spectrum.rank == 1002
    assert Instance(boundcalc.problem("spiked", d=7)).spectrum.rank == 7


def test_files_are_found_beside_the_recipe(saved, tmp_path):
    np.savetxt(tmp_path / "values.txt", [4.0, 2.5, 0.5])
    np.save(tmp_path / "w.npy", [0.0, 2.0, 0.0])
    problem = boundcalc.problem(saved('n = 2\neigenvalues = "values.txt"\nsignal_file = "w.npy"'))
    assert boundcalc.evaluate(problem).null_risk == pytest.approx(11)


def test_a_printed_recipe_reads_back(cli, saved):
    copy = boundcalc.load_recipe(saved(cli("recipes", "power-law").out))
    assert copy.settings == boundcalc.load_recipe("power-law").settings
