import re

import pytest

from boundcalc.cli.app import COMMANDS


def panels(text):
    return dict(re.findall(r"─ (\w[^─]*) ─+[╮┐]\n((?:│.*\n)+)", text))


def test_commands_and_options_are_grouped_by_purpose(cli):
    assert "│ sweep " in panels(cli("--help").out)["As n or a parameter moves"]
    shown = panels(cli("sweep", "--help").out)
    assert "--trials" in shown["Simulation and parallel runs"] and "--plot" in shown["Figures"]


@pytest.mark.parametrize("command", ["", *(name for group in COMMANDS.values() for name in group)])
def test_help_shows_no_python_type_and_no_emoji(cli, command):
    run = cli(*command.split(), "--help")
    assert run.status == 0 and not re.search(
        r"<(list|str|bool|int)|[\U0001f000-\U0001ffff]", run.out
    )
