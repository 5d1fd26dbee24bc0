"""The view of recipes: the list of them, or one as its file."""

from boundcalc.inputs.recipes import Recipe, Recipes
from boundcalc.report.document import Code, Column, Document, Listing, Paragraph, Table


def _listed(shown: Recipe | Recipes) -> tuple[Recipe, ...]:
    return (shown,) if isinstance(shown, Recipe) else shown.recipes


def document(shown: Recipe | Recipes) -> Document:
    if isinstance(shown, Recipe):
        return [Listing(shown.text)]
    rows = tuple((Code(recipe.name), recipe.description) for recipe in shown.recipes)
    hint = Code("boundcalc recipes NAME"), " prints one, with its source, ready to save and edit."
    return [Table((Column("recipe"), Column("description", "prose")), rows), Paragraph(hint)]


def _members(recipe: Recipe) -> dict[str, object]:
    about = {"name": recipe.name, "description": recipe.description, "source": recipe.source}
    return {**about, **{k: v if v is True else str(v) for k, v in recipe.settings.items() if v}}


def payload(shown: Recipe | Recipes) -> dict[str, object]:
    return {"recipes": [_members(r) | {"parameters": dict(r.parameters)} for r in _listed(shown)]}


def rows(shown: Recipe | Recipes) -> list[dict[str, object]]:
    return [
        _members(r) | {"parameters": "; ".join(map("=".join, r.parameters.items()))}
        for r in _listed(shown)
    ]
