"""`macrogrid new`: writes a plugin package that installs and passes its test as it is."""

import argparse
import keyword
import re
from importlib import resources
from pathlib import Path
from string import Template

from macrogrid.cli.main import DONE
from macrogrid.discovery import registry
from macrogrid.errors import MacrogridError
from macrogrid.hookspecs import KINDS

_USE = {
    "source": "run --data {name} --targets output",
    "transform": "run demo --transforms tcode,{name},em",
    "block": "run demo --features F,F-{name}",
    "scheme": "run demo --schemes direct,{name}",
    "learner": "run demo --learners ar,{name}",
    "tuner": "run demo --learners ar,ridge --tuner {name}",
    "combiner": "run demo --combiners {name}",
    "interval": "forecast demo --interval {name}",
    "explainer": "forecast demo --learners svr --why --explainer {name}",
    "evaluator": "run demo --evaluators {name}",
    "report": "report runs/demo --to demo.{name}",
    "study": "run {name}",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("kind", metavar="KIND", help=", ".join(KINDS))
    parser.add_argument("name", metavar="NAME", help="the name by which studies will call it")


def execute(arguments: argparse.Namespace) -> int:
    kind, name = registry.singular(arguments.kind), arguments.name.replace("-", "_")
    if not re.fullmatch(r"[A-Za-z]([A-Za-z0-9_]{0,60}[A-Za-z0-9])?", name) or keyword.iskeyword(
        name
    ):
        raise MacrogridError(f"{name!r} will not do: use letters, digits and _, a letter first.")
    if registry.folded(name) in registry.entries(kind) or registry.folded(name) == "plugins":
        raise MacrogridError(f"The name {name!r} is taken. Choose another.")
    folder = Path(f"macrogrid-{arguments.name}")
    words = {
        "name": name,
        "kind": kind,
        "kinds": KINDS[kind],
        "module": f"macrogrid_{name.lower()}",
        "Class": f"{name.title().replace('_', '')}{kind.title()}",
        "folder": folder.name,
        "use": _USE[kind].format(name=name),
    }
    try:
        _write(folder, words)
    except OSError as error:
        raise MacrogridError(f"Cannot make the folder {folder}: {error.strerror}.") from None
    print(f"Wrote {folder}. The {kind} is in {folder / 'src' / words['module'] / '__init__.py'}.\n")
    print(
        f"  pip install -e ./{folder}\n  macrogrid check {kind} {name}\n  macrogrid {words['use']}"
    )
    return DONE


def _write(folder: Path, words: dict[str, str]) -> None:
    folder.mkdir()
    templates = {
        "pyproject.toml": "pyproject",
        "README.md": "readme",
        f"src/{words['module']}/__init__.py": words["kind"],
        f"tests/test_{words['name'].lower()}.py": "test",
    }
    for target, template in templates.items():
        text = (resources.files("macrogrid") / "templates" / f"{template}.txt").read_text("utf-8")
        (folder / target).parent.mkdir(parents=True, exist_ok=True)
        (folder / target).write_text(Template(text).substitute(words), encoding="utf-8")
