"""Writes a file whole or not at all, and never over a file that the run needs."""

import os
import sys
import tempfile
from collections.abc import Iterable, Mapping
from itertools import combinations, product
from pathlib import Path

from boundcalc.errors import InputError


def check_writable(path: Path) -> None:
    """Refuses a hopeless path before any long work is done."""
    folder = Path(os.path.realpath(path)).parent
    if path.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    if not folder.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")
    if not os.access(path if path.exists() else folder, os.W_OK):
        raise InputError(f"cannot write {path}: permission denied")


def _is_same_file(first: Path, second: Path) -> bool:
    """By any path or link. A device, such as a terminal, may be used twice."""
    if first.exists() and second.exists():
        return first.is_file() and first.samefile(second)
    ignores_case = sys.platform in ("darwin", "win32")
    names = (os.path.realpath(path) for path in (first, second))
    return len({name.casefold() if ignores_case else name for name in names}) == 1


def check_distinct(outputs: Mapping[str, Path], inputs: Iterable[Path] = ()) -> None:
    """Refuses to write one file twice, or one that is read. The keys name the outputs."""
    for (name, path), (other_name, other) in combinations(outputs.items(), 2):
        if _is_same_file(path, other):
            raise InputError(f"{name} and {other_name} both write to {path}")
    for source, (name, path) in product(inputs, outputs.items()):
        if _is_same_file(path, source):
            raise InputError(f"{name} would overwrite {source}, which this run reads")


def write_whole(path: Path, content: str | bytes) -> None:
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    try:
        if path.exists() and not path.is_file():  # a device or a pipe must not be replaced
            path.write_bytes(data)
            return
        target = Path(os.path.realpath(path))
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".boundcalc-") as folder:
            draft = Path(folder, "draft")
            draft.write_bytes(data)
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
    except OSError as cause:
        raise InputError(f"cannot write {path}: {cause.strerror}") from None
