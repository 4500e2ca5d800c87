"""Finds plugins by entry point, and imports each only when it is named."""

import ast
import functools
import importlib.util
import inspect
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pluggy

from macrogrid import hookspecs
from macrogrid.errors import MacrogridError, unknown
from macrogrid.hookspecs import KINDS

if TYPE_CHECKING:
    import pandas as pd


def singular(kind: str) -> str:
    """The kind that `kind` names, in the singular or the plural."""
    for one, many in KINDS.items():
        if kind.casefold() in (one, many):
            return one
    raise unknown("kind of plugin", kind, KINDS.values())


def folded(name: str) -> str:
    """Names ignore case, and a hyphen is an underscore."""
    return name.casefold().replace("-", "_")


@functools.cache
def _installed() -> Any:
    return metadata.entry_points()


@functools.cache
def entries(kind: str) -> dict[str, list[metadata.EntryPoint]]:
    """The entry points of a kind, by folded name."""
    found: dict[str, list[metadata.EntryPoint]] = {}
    for entry in _installed().select(group=f"macrogrid.{KINDS[kind]}"):
        found.setdefault(folded(entry.name), []).append(entry)
    return dict(sorted(found.items()))


def refresh() -> None:
    """Look again for installed plugins."""
    importlib.invalidate_caches()
    for cache in (_installed, entries, plugin_class):
        cache.cache_clear()


def package_of(entry: metadata.EntryPoint) -> str:
    return entry.dist.name if entry.dist else entry.module


def entry_point(kind: str, name: str) -> metadata.EntryPoint:
    """The one entry point with this name."""
    if folded(name) not in entries(kind):
        refresh()  # It may have been installed since this process, perhaps a notebook, last looked.
    claims = entries(kind).get(folded(name))
    if not claims:
        raise unknown(kind, name, (same[0].name for same in entries(kind).values()))
    if len(claims) > 1:
        packages = " and ".join(sorted(map(package_of, claims)))
        raise MacrogridError(f"The {kind} {name!r} is claimed by {packages}. Uninstall one.")
    return claims[0]


@functools.cache
def plugin_class(kind: str, name: str) -> type[Any]:
    """Import a plugin, and ask its hook for the class that does the work."""
    entry = entry_point(kind, name)
    # A manager of its own: on a shared one, a hook call also reaches plugins registered later.
    manager = pluggy.PluginManager("macrogrid")
    manager.add_hookspecs(hookspecs)
    described = f"The {kind} {entry.name!r} of {package_of(entry)}"
    try:
        manager.register(entry.load())
        manager.check_pending()
        found = getattr(manager.hook, f"macrogrid_{kind}")()
    except Exception as error:
        raise MacrogridError(
            f"{described} failed to load: {type(error).__name__}: {error}"
        ) from error
    if not isinstance(found, type) or getattr(found, "kind", None) != kind:
        raise MacrogridError(f"{described} is not a {kind}: it must subclass that kind's contract.")
    if inspect.isabstract(found):
        missing = ", ".join(sorted(getattr(found, "__abstractmethods__", ())))
        raise MacrogridError(f"{described} does not define {missing}.")
    return found


def _summary(entry: metadata.EntryPoint) -> str:
    """The first line of a plugin's docstring, read from its source so that nothing is imported."""
    try:
        found = importlib.util.find_spec(entry.module)
        module = ast.parse(Path(getattr(found, "origin", None) or "").read_bytes())
    except Exception as error:  # A broken package must not hide the others.
        return f"(cannot be read: {error})"
    classes = [node for node in module.body if isinstance(node, ast.ClassDef)]
    named = [node for node in classes if node.name == entry.attr]
    candidates: list[ast.ClassDef | ast.Module] = [*named, module, *classes]
    text = next(filter(None, map(ast.get_docstring, candidates)), "")
    return text.partition("\n")[0]


def catalogue(kind: str | None = None) -> list[dict[str, str]]:
    """The kind, name, package and summary of each installed plugin."""
    return [
        {"kind": one, "name": entry.name, "package": package_of(entry), "summary": _summary(entry)}
        for one in ([singular(kind)] if kind else KINDS)
        for same in entries(one).values()
        for entry in same
    ]


def plugins(kind: str | None = None) -> "pd.DataFrame":
    """A table of the installed plugins, of one kind or of all."""
    import pandas as pd

    return pd.DataFrame(catalogue(kind), columns=["name", "package", "summary", "kind"])
