"""Runs the examples in the README and in docs/."""

import doctest
import re
import shlex
from pathlib import Path

import pytest

import boundcalc
from boundcalc.geometry.norms import registry

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def fences(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


@pytest.mark.parametrize(
    "page",
    [
        page
        for page in PAGES
        if fences(page, "console") or ">>>" in "".join(fences(page, "(?:python|pycon)"))
    ],
    ids=lambda page: page.name,
)
def test_examples(page, cli, tmp_path, monkeypatch):
    """Python comes first, since it may write the files that the commands read."""
    monkeypatch.chdir(tmp_path)
    source = "\n".join(fences(page, "(?:python|pycon)"))
    report = []
    examples = doctest.DocTestParser().get_doctest(source, {}, page.name, str(page), 0)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
    assert not runner.run(examples, out=report.append).failed, "".join(report)
    for session in fences(page, "console"):
        for example in re.split(r"^\$ ", session.replace("\\\n", ""), flags=re.M)[1:]:
            command, _, expected = example.partition("\n")
            run = cli(*shlex.split(command)[1:])
            printed = run.out or run.err
            assert doctest.OutputChecker().check_output(expected, printed, doctest.ELLIPSIS), (
                printed
            )
            assert run.status == (2 if expected.startswith("error:") else 0), run.err
            if drawn := re.search(r"--plot (\S+)", command):
                assert (tmp_path / drawn[1]).stat().st_size


@pytest.mark.parametrize("name", boundcalc.__all__)
def test_each_public_name_has_an_example_that_runs(name, monkeypatch):
    monkeypatch.setattr(registry, "_NORMS", dict(registry._NORMS))
    report, runner = [], doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
    for examples in doctest.DocTestFinder().find(getattr(boundcalc, name), name, globs={}):
        runner.run(examples, out=report.append)
    assert runner.tries and not runner.failures, "".join(report)


def test_each_figure_of_the_tutorial_has_its_command():
    """Running the commands in its folder draws the figures afresh."""
    page = ROOT / "docs" / "guide" / "tutorial.md"
    shown = re.findall(r"\]\((\S+\.png)\)", page.read_text(encoding="utf-8"))
    assert shown
    assert re.findall(r"--plot (\S+)", "".join(fences(page, "console"))) == shown


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\(([\w./-]+\.\w+|(?=#))#?([\w-]*)\)", page.read_text(encoding="utf-8"))
    for name, anchor in links:
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"
