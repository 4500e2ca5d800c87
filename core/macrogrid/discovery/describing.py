"""Names a plugin for people, for seeds, and for the keys of stored work."""

import functools
import inspect
import sys
from collections.abc import Callable, Iterator, Mapping
from importlib import metadata
from typing import Any, TypeVar, cast

import attrs

from macrogrid.contracts.base import Plugin
from macrogrid.discovery import code, registry
from macrogrid.discovery.resolving import fields

T = TypeVar("T")


def _by_class(function: Callable[[type], T]) -> Callable[[type], T]:
    """`functools.cache`, whose own types do not allow that a class can be hashed."""
    return cast(Callable[[type], T], functools.cache(function))


def label(value: Any) -> str:
    """A plugin as a user would write it, with the settings that are not at their defaults."""
    return _written(value, label)


def in_full(value: Any) -> str:
    """A plugin as a user would write it, with every setting."""
    return _written(value, in_full)


def _written(value: Any, inner: Callable[[Any], str]) -> str:
    if not isinstance(value, Plugin):
        return _plain(value, inner, lambda other: " ".join(repr(other).split()))
    shown = []
    for field in fields(type(value)):
        setting = getattr(value, field.name)
        if field.metadata.get("other_settings"):
            shown += [f"{key}={inner(item)}" for key, item in setting.items()]
        elif inner is in_full or label(setting) != label(_default(field)):
            shown.append(f"{field.alias}={inner(setting)}")
    entry = entry_of(type(value))
    name = entry.name if entry else type(value).__name__
    return f"{name}({', '.join(shown)})" if shown else name


def help_of(cls: type) -> tuple[str, list[str]]:
    """A plugin's docstring, and each of its settings with its default."""
    settings = []
    for field in fields(cls):
        if field.metadata.get("other_settings"):
            settings.append("any further keyword")
        elif field.default is attrs.NOTHING:
            settings.append(f"{field.alias} (required)")
        else:
            settings.append(f"{field.alias}={label(_default(field))}")
    return inspect.getdoc(cls) or "", settings


def identity(value: Any) -> str:
    """Text that changes whenever a setting does, or the code or version of a plugin."""
    return _plain(value, identity, _identity_of_object)


def _plain(value: Any, inner: Callable[[Any], str], other: Callable[[Any], str]) -> str:
    if value is None or isinstance(value, str | int | float):
        return repr(value)
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(inner, value))}]"
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key!r}: {inner(item)}" for key, item in value.items()) + "}"
    return other(value)


def _default(field: "attrs.Attribute[Any]") -> Any:
    factory = getattr(field.default, "factory", None)
    return factory() if factory and not field.default.takes_self else field.default  # type: ignore[union-attr]


def _identity_of_object(value: Any) -> str:
    if inspect.isclass(value):
        return version(value)
    if inspect.isfunction(value):
        captured = [cell.cell_contents for cell in value.__closure__ or ()]
        plain = [item for item in captured if not inspect.isfunction(item)]
        return f"{code.of_bytecode(value.__code__)}{identity([plain, value.__defaults__])}"
    if attrs.has(type(value)):
        settings = {field.name: getattr(value, field.name) for field in fields(type(value))}
    elif hasattr(value, "get_params"):
        settings = value.get_params(deep=False)
    elif isinstance(value, Plugin) or hasattr(value, "predict"):
        settings = getattr(value, "__dict__", {})
    else:
        return _content_hash(value)
    return version(type(value)) + identity(settings)


def _content_hash(value: Any) -> str:
    import joblib

    try:
        return str(joblib.hash(value))
    except Exception:  # What cannot be fingerprinted is never taken for something stored.
        return f"{value!r} at {id(value)}"


def registered(value: Any) -> Iterator[tuple[type[Plugin], metadata.EntryPoint]]:
    """The installed plugins in `value`, those among another's settings included."""
    if isinstance(value, list | tuple):
        for item in value:
            yield from registered(item)
    elif isinstance(value, Plugin):
        if entry := entry_of(type(value)):
            yield type(value), entry
        yield from registered([getattr(value, field.name) for field in fields(type(value))])


@_by_class
def entry_of(cls: type) -> metadata.EntryPoint | None:
    """The entry point that registers a class, if one does."""
    for same in registry.entries(getattr(cls, "kind", "learner")).values():
        if same[0].module == cls.__module__ and same[0].attr in (cls.__qualname__, None):
            return same[0]
    return None


@_by_class
def version(cls: type) -> str:
    """The package's version, and the code itself, which changes while a plugin is being written."""
    entry = entry_of(cls)
    package = sys.modules.get(cls.__module__.partition(".")[0])
    release = entry.dist.version if entry and entry.dist else getattr(package, "__version__", "")
    text = code.of_class(cls, with_imports=entry is not None)
    return f"{cls.__module__}.{cls.__qualname__} {release} {text:x}"
