"""Fingerprints the code behind a plugin, so that stored work is never taken for other code's."""

import ast
import functools
import inspect
import sys
from collections.abc import Iterator
from pathlib import Path
from types import CodeType

from macrogrid.hashing import stable


def of_class(cls: type, *, with_imports: bool) -> int:
    """Its module's text, and if asked that of all which it imports from its own package."""
    file = getattr(sys.modules.get(cls.__module__), "__file__", None)
    # A notebook or a script changes for other reasons.
    if not file or cls.__module__ == "__main__":
        methods = [item for item in vars(cls).values() if inspect.isfunction(item)]
        written = [method for method in methods if not method.__name__.startswith("__")]
        return stable(*(of_bytecode(method.__code__) for method in written))
    files = {Path(file)}
    if with_imports:
        package = sys.modules[cls.__module__.partition(".")[0]]
        for root in getattr(package, "__path__", ()):
            files |= _reached(Path(file), Path(root))
    return stable(*sorted(stable(one.read_bytes().splitlines()) for one in files))


def of_bytecode(code: CodeType) -> int:
    constants = [of_bytecode(item) if inspect.iscode(item) else item for item in code.co_consts]
    return stable(code.co_code, code.co_names, constants)


def _reached(first: Path, root: Path) -> set[Path]:
    """The files of the package in `root` that `first` imports, itself or through others."""
    found, waiting = {first}, [first]
    while waiting:
        new = set(_imported(waiting.pop(), root)) - found
        found |= new
        waiting += new
    return found


@functools.cache
def _imported(file: Path, root: Path) -> list[Path]:
    if file.suffix != ".py":
        return []
    stems = (stem for stem in _stems(file, root.parent) if stem.is_relative_to(root))
    files = (one for stem in stems for one in (stem.with_suffix(".py"), stem / "__init__.py"))
    return [one for one in files if one.is_file()]


def _stems(file: Path, site: Path) -> Iterator[Path]:
    """Where each name that `file` imports would be, were it a module under `site`."""
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (site.joinpath(*alias.name.split(".")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = file.parents[node.level - 1] if node.level else site
            module = base.joinpath(*(node.module or "").split("."))
            yield from (module, *(module / alias.name for alias in node.names))
