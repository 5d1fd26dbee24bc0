"""The options that commands share. Nothing heavy is imported until a command runs."""

import functools
import inspect
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option
from typer.models import OptionInfo

from boundcalc.defaults import C1, C2
from boundcalc.display import Renderable
from boundcalc.errors import InputError

if TYPE_CHECKING:
    from boundcalc.analysis.results import Outcome


def option(flags: str, metavar: str | None = None, help: str = "") -> OptionInfo:
    return Option(*flags.split(), metavar=metavar, help=help, show_default=False)


Text = str | None
Budget = Annotated[Text, option("--budget", "X", "Most random draws for a sampled bound.")]


def given(**keywords: Any) -> dict[str, Any]:
    """The keywords that have a value, so that the others keep the library's defaults."""
    return {name: value for name, value in keywords.items() if value is not None}


@dataclass(frozen=True)
class BoundOptions:
    theorems: Annotated[
        list[str] | None, option("--theorem", "ID", "Only this result, or none. Repeats.")
    ] = None
    c1: Annotated[Text, option("--c1", "X", f"What if C₁ were X, and not {C1}?")] = None
    c2: Annotated[Text, option("--c2", "X", f"What if C₂ were X, and not {C2}?")] = None
    budget: Budget = None

    @property
    def keywords(self) -> dict[str, Any]:
        return given(**vars(self))

    def failed(self, rows: Iterable["Outcome"]) -> bool:
        """A row that nobody asked for, and that only declined to draw so much, fails no command."""
        asked = bool(self.theorems or self.budget)
        return any(row.status == "failed" and (asked or not row.over_budget) for row in rows)


class Format(StrEnum):
    TABLE = "table"
    JSON = "json"
    CSV = "csv"
    MARKDOWN = "markdown"
    LATEX = "latex"


_ENDINGS = {".json": Format.JSON, ".csv": Format.CSV, ".md": Format.MARKDOWN, ".tex": Format.LATEX}

Destination = Annotated[Path | None, option("-o --output", "FILE", "Write to a file.")]
Standalone = Annotated[bool, option("--standalone", help="A whole LaTeX document.")]


@dataclass(frozen=True)
class Output:
    format: Annotated[
        Format | None,
        option(
            "--format",
            "NAME",
            "table, json, csv, markdown or latex. Default: by the ending of -o, else table.",
        ),
    ] = None
    file: Destination = None
    standalone: Standalone = False

    def __post_init__(self) -> None:
        from boundcalc.report.files import check_writable

        if self.standalone and self.chosen != Format.LATEX:
            raise InputError("--standalone goes with --format latex")
        if self.file:
            check_writable(self.file)

    @property
    def chosen(self) -> Format:
        ending = self.file.suffix.lower() if self.file else ""
        return self.format or _ENDINGS.get(ending, Format.TABLE)

    def emit(self, result: Renderable, **options: bool) -> None:
        from rich.console import Console

        from boundcalc.report.files import write_whole

        render = functools.partial(
            result.render, self.chosen, standalone=self.standalone, **options
        )
        if self.file:
            write_whole(self.file, render())
        else:
            console = Console()
            colors = None if console.no_color else console.color_system
            sys.stdout.write(render(width=console.width, colors=colors))


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Lets a command take a dataclass of options, whose fields typer then sees as its own."""
    own = inspect.signature(command).parameters
    groups = {
        name: parameter.annotation
        for name, parameter in own.items()
        if hasattr(parameter.annotation, "__dataclass_fields__")
    }

    @functools.wraps(command)
    def run(**values: object) -> None:
        for name, group in groups.items():
            values[name] = group(**{key: values.pop(key) for key in group.__dataclass_fields__})
        command(**values)

    flat = [parameter for name, parameter in own.items() if name not in groups]
    flat += [p for group in groups.values() for p in inspect.signature(group).parameters.values()]
    flat = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in flat]
    run.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return run
