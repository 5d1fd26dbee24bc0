"""`show`, `latex` and `recipes`: the commands that take no problem."""

from typing import Annotated

from typer import Argument

from boundcalc.cli.options import Destination, Format, Output, Standalone, protect

Ids = Annotated[
    list[str] | None,
    Argument(metavar="ID", help="Results, such as theorem-5. Default: all.", show_default=False),
]


def show(output: Output, ids: Ids = None) -> None:
    """What does a result say?"""
    from boundcalc.theorems import catalog

    output.emit(catalog.show(*ids or []))


def latex(ids: Ids = None, file: Destination = None, standalone: Standalone = False) -> None:
    """What does a result say, in LaTeX?"""
    show(Output(Format.LATEX, file, standalone), ids)


def recipes(
    output: Output,
    name: Annotated[
        str | None, Argument(help="The recipe to print. Default: list them.", show_default=False)
    ] = None,
) -> None:
    """Which problems can I start from?"""
    from boundcalc.inputs.recipes import Recipe, list_recipes, load_recipe

    shown = list_recipes() if name is None else load_recipe(name)
    protect(recipe.path for recipe in ([shown] if isinstance(shown, Recipe) else shown.recipes))
    output.emit(shown)
