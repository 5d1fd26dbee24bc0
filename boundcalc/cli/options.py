"""The options that commands share. Nothing heavy is imported until a command runs."""

import copy
import functools
import inspect
import sys
from collections.abc import Callable, Container, Iterable
from contextvars import ContextVar
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_args

from typer import Option
from typer.models import OptionInfo

from boundcalc.defaults import C1, C2
from boundcalc.display import Renderable
from boundcalc.errors import InputError
from boundcalc.report.files import check_distinct, check_writable, write_whole

if TYPE_CHECKING:
    from boundcalc.analysis.results import ResultSummary


def option(
    flags: str, metavar: str | None = None, help: str = "", panel: str | None = None
) -> OptionInfo:
    """`panel` is its heading in --help."""
    return Option(
        *flags.split(), metavar=metavar, help=help, rich_help_panel=panel, show_default=False
    )


GUARANTEES, TABLES = "The guarantees", "Tables and files"
Text = str | None
Budget = Annotated[
    Text,
    option(
        "--budget",
        "X",
        "The most random numbers that one sampled quantity may draw. Default 5e7, a few seconds.",
        GUARANTEES,
    ),
]
# The files that the running command will write, by the options that name them.
_OUTPUTS: ContextVar[dict[str, Path]] = ContextVar("outputs")


def given(**keywords: Any) -> dict[str, Any]:
    """The keywords that have a value, so that the others keep the library's defaults."""
    return {name: value for name, value in keywords.items() if value is not None}


_WHAT_IF = "What if the paper's constant {} were X? Below its {}, nothing is guaranteed."


@dataclass(frozen=True)
class BoundOptions:
    theorems: Annotated[
        list[str] | None,
        option(
            "--theorem",
            "ID",
            "Only these results, as in theorem-5,local-risk, or none for no bound. Repeats.",
            GUARANTEES,
        ),
    ] = None
    c1: Annotated[Text, option("--c1", "X", _WHAT_IF.format("C₁", C1), GUARANTEES)] = None
    c2: Annotated[Text, option("--c2", "X", _WHAT_IF.format("C₂", C2), GUARANTEES)] = None
    budget: Budget = None

    @property
    def keywords(self) -> dict[str, Any]:
        return given(**vars(self))

    def failed(self, rows: Iterable["ResultSummary"]) -> bool:
        """Whether a row failed. Exceeding the default budget counts only if rows were chosen."""
        asked = bool(self.theorems or self.budget)
        return any(row.status == "failed" and (asked or not row.over_budget) for row in rows)


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    MARKDOWN = "markdown"
    LATEX = "latex"


_ENDINGS = {".json": Format.JSON, ".csv": Format.CSV, ".md": Format.MARKDOWN, ".tex": Format.LATEX}

Destination = Annotated[
    Path | None,
    option("-o --output", "FILE", "Write to this file, whole or not at all.", TABLES),
]
Standalone = Annotated[
    bool, option("--standalone", None, "Write LaTeX as a whole document.", TABLES)
]


@dataclass(frozen=True)
class Output:
    format: Annotated[
        Format | None,
        option(
            "--format",
            "NAME",
            "table, json, csv, markdown or latex. Default: by the ending of -o (.json, .csv, .md "
            "or .tex), else table.",
            TABLES,
        ),
    ] = None
    file: Destination = None
    standalone: Standalone = False

    def __post_init__(self) -> None:
        if self.standalone and self.chosen != Format.LATEX:
            raise InputError("--standalone goes with --format latex")

    @property
    def chosen(self) -> Format:
        ending = self.file.suffix.lower() if self.file else ""
        return self.format or _ENDINGS.get(ending, Format.TABLE)

    def emit(self, result: Renderable, **options: bool) -> None:
        from rich.console import Console

        render = functools.partial(
            result.render, self.chosen, standalone=self.standalone, **options
        )
        if self.file:
            write_whole(self.file, render())
        else:
            console = Console()
            colors = None if console.no_color else console.color_system
            sys.stdout.write(render(width=console.width, colors=colors))


def protect(inputs: Iterable[Path]) -> None:
    """Refuses the command if one of its outputs is among these files, which it reads."""
    check_distinct(_OUTPUTS.get({}), inputs)


def _check_outputs(values: dict[str, object]) -> None:
    """Every option of the type Path names a file to write, so no command can forget this check."""
    outputs = {
        "--output" if name == "file" else f"--{name.replace('_', '-')}": value
        for name, value in values.items()
        if isinstance(value, Path)
    }
    for path in outputs.values():
        check_writable(path)
    if "--output" not in outputs:  # The shell may have sent stdout to a file.
        outputs["stdout"] = Path("/dev/stdout")
    check_distinct(outputs)
    _OUTPUTS.set(outputs)


def _hidden(field: inspect.Parameter) -> inspect.Parameter:
    kind, shown = get_args(field.annotation)
    hidden = copy.copy(shown)
    hidden.hidden = True
    return field.replace(annotation=Annotated[kind, hidden])


def with_groups(command: Callable[..., None], unused: Container[str]) -> Callable[..., None]:
    """Lets a command take a dataclass of options, whose fields typer then sees as its own.

    --help leaves out the `unused` ones.
    """
    own = inspect.signature(command).parameters
    groups = {
        name: parameter.annotation
        for name, parameter in own.items()
        if hasattr(parameter.annotation, "__dataclass_fields__")
    }

    @functools.wraps(command)
    def run(**values: object) -> None:
        _check_outputs(values)
        built = {
            name: group(**{key: values.pop(key) for key in group.__dataclass_fields__})
            for name, group in groups.items()
        }
        command(**values, **built)

    flat = [
        (_hidden(field) if field.name in unused else field).replace(kind=field.KEYWORD_ONLY)
        for name, parameter in own.items()
        for field in (
            inspect.signature(groups[name]).parameters.values() if name in groups else [parameter]
        )
    ]
    run.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return run
