"""The `boundcalc` command."""

import gc
import sys
from collections.abc import Callable, Iterable
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from boundcalc import __version__
from boundcalc.cli import (
    asymptotics,
    closed_forms,
    evaluate,
    predict,
    reference,
    signals,
    simulate,
    solve,
    sweep,
)
from boundcalc.cli.options import with_groups
from boundcalc.cli.streams import guarded_streams
from boundcalc.errors import BoundcalcError, InputError
from boundcalc.report.document import printable

COMMANDS: dict[str, dict[str, Callable[..., None]]] = {
    "One problem, at one n": {
        "predict": predict.predict,
        "eval": evaluate.evaluate,
        "simulate": simulate.simulate,
        "width": evaluate.width,
    },
    "As n or a parameter moves": {
        "sweep": sweep.sweep,
        "solve": solve.solve,
        "asymptotics": asymptotics.asymptotics,
        "formula": closed_forms.formula,
    },
    "To look up": {"recipes": reference.recipes, "show": reference.show, "latex": reference.latex},
}

# The options of a problem that a command ignores or refuses.
_NOT_SYMBOLIC = {
    *("n", "toeplitz", "features", "simplex", "hull", "eigenvalues", "covariance", "data"),
    *("response", "response_file", "signal_file"),
    *("header", "drop", "transpose", "complete_rows", "as_is"),
}
_UNUSED = {
    "predict": {"delta", "ball", "split", "simplex", "hull"},
    "solve": {"n"},
    "asymptotics": {*_NOT_SYMBOLIC, "delta", "ball"},
    "formula": {*_NOT_SYMBOLIC, "penalty", "noise"},
}


def _hide_types(parameters: Iterable[object]) -> None:
    """Typer shows the Python types of flags and arguments, such as <bool>, as if to be typed."""
    for parameter in parameters:
        vars(parameter)["display_type"] = lambda ctx: ""


class _PlainHelpCommand(TyperCommand):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        _hide_types(self.get_params(ctx))
        super().format_help(ctx, formatter)


class _PlainHelpGroup(TyperGroup):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        _hide_types(self.get_params(ctx))
        super().format_help(ctx, formatter)


app = typer.Typer(
    cls=_PlainHelpGroup,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode="rich",
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _purpose, _commands in COMMANDS.items():
    for _name, _command in _commands.items():
        _summary = (_command.__doc__ or "").splitlines()[0]
        _register = app.command(
            _name, cls=_PlainHelpCommand, short_help=_summary, rich_help_panel=_purpose
        )
        _register(with_groups(_command, _UNUSED.get(_name, ())))


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"boundcalc {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Bounds on interpolators in Gaussian linear regression, after Koehler, Zhou, Sutherland and
    Srebro (2021). Try: boundcalc eval --norm l1"""


def main(arguments: list[str] | None = None) -> None:
    gc.set_threshold(100_000)  # Importing sympy makes many objects, and no garbage.
    with signals.as_interrupts(), guarded_streams():
        try:
            app(arguments, prog_name="boundcalc", windows_expand_args=False)
        except BoundcalcError as error:
            print(f"error: {printable(str(error))}", file=sys.stderr)
            sys.exit(2 if isinstance(error, InputError) else 1)
        except MemoryError:
            print("error: memory ran out; try a smaller problem", file=sys.stderr)
            sys.exit(1)
