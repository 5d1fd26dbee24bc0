"""Sphinx's settings. What only the site needs is appended here, to keep the pages plain."""

import os
import re
import subprocess
import sys

import boundcalc
from boundcalc.cli.app import COMMANDS

project, release = "boundcalc", boundcalc.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
autodoc_typehints = "none"
napoleon_use_ivar = True
html_theme = "furo"
html_show_copyright = False


def contents(index):
    """A table of contents for each part that the index lists."""
    for part in index.split("\n## ")[1:]:
        pages = "\n".join(re.findall(r"\]\((.*)\.md\)", part))
        yield f"```{{toctree}}\n:hidden:\n:caption: {part.splitlines()[0]}\n{pages}\n```"


def api(_):
    for name in sorted(boundcalc.__all__, key=lambda name: (name[0].isupper(), name)):
        is_class = isinstance(getattr(boundcalc, name), type)
        directive = "autoclass" if is_class else "autofunction"
        members = "\n   :members:\n   :inherited-members: BaseException, tuple" * is_class
        yield f"## {name}\n```{{eval-rst}}\n.. {directive}:: boundcalc.{name}{members}\n```"


def options(_):
    plain = os.environ | {"COLUMNS": "88", "TERM": "dumb"}
    for name in (name for commands in COMMANDS.values() for name in commands):
        command = [sys.executable, "-m", "boundcalc", name, "--help"]
        text = subprocess.check_output(command, encoding="utf-8", env=plain)
        yield f"## {name}\n```text\n{text}```"


def append_generated(app, page, source):
    if generate := {"index": contents, "reference/api": api, "reference/options": options}.get(
        page
    ):
        source[0] = "\n\n".join([source[0], *generate(source[0])])


def setup(app):
    app.connect("source-read", append_generated)
