"""The flags of the commands that take a study: one for each study key."""

import argparse
import os
import re
from typing import TYPE_CHECKING, Any

from macrogrid.studies.keys import KEYS

if TYPE_CHECKING:
    from macrogrid.studies.study import Study


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [STUDY] [--KEY a,b ...]"
    parser.add_argument("study", nargs="?", metavar="STUDY", help="a named study, or a TOML file")
    for name, key in KEYS.items():
        shown = ",".join(map(str, key.default)) if isinstance(key.default, tuple) else key.default
        default = f" (default: {shown})" if shown not in (None, "", {}) or shown == 0 else ""
        switch: dict[str, Any] = {"nargs": "?", "const": "true"} if key.default is False else {}
        flags = dict.fromkeys([f"--{name.replace('_', '-')}", f"--{name}"])
        parser.add_argument(*flags, action="append", metavar="", help=key.help + default, **switch)


def study_of(arguments: argparse.Namespace) -> "Study":
    """The study with the flags over it. It is stored in `runs/NAME` unless it says otherwise."""
    from macrogrid.studies.study import Study

    given = {name: ",".join(texts) for name in KEYS if (texts := getattr(arguments, name))}
    study = Study.of(arguments.study, **given | {"data": named_files(arguments.data or [])})
    if study.out is None:
        folder = re.sub(r"[^\w.-]+", "_", study.name).strip(".") or "study"
        return Study(study.keys | {"out": os.path.join("runs", folder)})
    return study


def named_files(written: list[str]) -> Any:
    from macrogrid.discovery.syntax import split_list

    files = [
        one for text in written for one in ([text] if os.path.exists(text) else split_list(text))
    ]
    return files if len(files) > 1 else next(iter(files), None)
