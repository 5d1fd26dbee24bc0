"""What docs/theory/architecture.md promises of the package as a whole."""

import ast
import graphlib
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "boundcalc"
ARCHITECTURE = (ROOT / "docs" / "theory" / "architecture.md").read_text(encoding="utf-8")
LAYERS = re.findall(r"^\| `(\w+)/` \|", ARCHITECTURE, re.M)


def imported(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_every_package_is_a_layer():
    assert set(LAYERS) == {path.parent.name for path in PACKAGE.glob("*/__init__.py")}


@pytest.mark.parametrize("layer", ["", *LAYERS])
def test_imports_point_only_upwards(layer):
    paths = (PACKAGE / layer).rglob("*.py") if layer else PACKAGE.glob("*.py")
    below = {f"boundcalc.{name}" for name in LAYERS[LAYERS.index(layer) + 1 if layer else 0 :]}
    wrong = [
        (path.name, name)
        for path in paths
        for name in imported(path)
        if ".".join(name.split(".")[:2]) in below and path.name != "__main__.py"
    ]
    assert wrong == []


def test_no_modules_import_each_other_in_a_circle():
    modules = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts): path
        for path in PACKAGE.rglob("*.py")
    }
    graph = {
        module: {known for name in imported(path) for known in (name, name.rpartition(".")[0])}
        for module, path in modules.items()
    }
    assert set(graphlib.TopologicalSorter(graph).static_order()) > set(modules)


def test_one_module_wraps_interval_arithmetic():
    users = [p.name for p in PACKAGE.rglob("*.py") if any("ctx_iv" in name for name in imported(p))]
    assert users == ["intervals.py"]


def test_mypy_checks_a_users_calls(tmp_path):
    pytest.importorskip("mypy")
    lines = [
        "import boundcalc",
        "found = boundcalc.evaluate(boundcalc.problem(n=100), theorems='theorem-5')",
        "status: str = boundcalc.evaluate('junk-l2')['theorem-5'].status",
        "boundcalc.evalaute",
        "boundcalc.evaluate(3)",
        "boundcalc.evaluate('junk-l2', nonsense=1)",
        "boundcalc.problem(simplex='yes')",
        "found.best.id",
        "found['theorem-5'].bound + 1",
        "found['theorem-5'].boud",
        "boundcalc.simulate('junk-l2', jobs='2')",
    ]
    (script := tmp_path / "user.py").write_text("\n".join(lines))
    run = subprocess.run([sys.executable, "-m", "mypy", script], cwd=ROOT, capture_output=True)
    flagged = set(map(int, re.findall(rb"user\.py:(\d+): error", run.stdout)))
    assert flagged == set(range(4, len(lines) + 1))
