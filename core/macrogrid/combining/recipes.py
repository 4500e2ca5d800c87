"""Settles which cells each combiner draws on, and what its own cells are called."""

import fnmatch
import functools
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from macrogrid.contracts.combiner import Combiner
from macrogrid.discovery import registry
from macrogrid.discovery.describing import label
from macrogrid.discovery.resolving import resolve
from macrogrid.errors import MacrogridError, unknown

Patterns = Sequence[str] | None


class Names(NamedTuple):
    """A cell's keys."""

    target: str
    horizon: int
    scheme: str
    features: str
    learner: str
    grid: str


class Recipe(NamedTuple):
    """One combiner on cells that forecast one outcome. Cells are numbered as in `Recipes`."""

    combiner: Combiner
    inputs: list[int]
    outputs: list[int]


class Recipes:
    """Cells, and how to make more of them. Those with the same `outcomes` may be pooled.

    `derived` lists the given cells that are themselves the work of combiners.
    """

    def __init__(
        self, cells: Iterable[Names], outcomes: Iterable[Hashable], derived: Iterable[int] = ()
    ) -> None:
        self.cells, self.outcomes = list(cells), list(outcomes)
        #: By outcome, in an order in which each finds its inputs made.
        self.steps: dict[Hashable, list[Recipe]] = {}
        #: The new cells that were asked for. The others only feed these.
        self.shown: list[int] = []
        self._derived = list(derived)
        self._learnt = sorted(set(range(len(self.cells))) - set(self._derived))
        self._taken = set(self.cells)

    def add(self, name: str, combiner: Combiner, grid: str) -> None:
        made = self._make(name, combiner, grid, None)
        for names in (self.cells[cell] for cell in made):
            if names in self._taken:
                raise MacrogridError(
                    f"Two cells of {names.target} at horizon {names.horizon} are called "
                    f"{names.learner}. Give the combiner a label of its own, as in pooled={name}."
                )
            self._taken.add(names)
        self.shown += made
        self._derived += made

    def _make(self, name: str, combiner: Combiner, home: str, grids: Patterns) -> list[int]:
        """Its new cells. A combiner inside another draws on the other's `grids`."""
        pools: dict[Hashable, list[int]] = {}
        for cell in self._chosen(name, combiner, home, combiner.grids or grids):
            pools.setdefault(self.outcomes[cell], []).append(cell)
        first = len(self.cells)
        for outcome, inputs in pools.items():
            new = _named(name, combiner, home, [self.cells[cell] for cell in inputs])
            outputs = list(range(len(self.cells), len(self.cells) + len(new)))
            self.steps.setdefault(outcome, []).append(Recipe(combiner, inputs, outputs))
            self.cells += new
            self.outcomes += [outcome] * len(new)
        return list(range(first, len(self.cells)))

    def _chosen(self, name: str, combiner: Combiner, home: str, grids: Patterns) -> list[int]:
        """Its cells, each once, in the order in which `of` names them."""
        every = [*self._learnt, *self._derived]
        at_home = (cell for cell in every if self.cells[cell].grid == home)
        within = set(self._narrowed(name, "grid", grids, every) if grids else at_home)
        learnt = [cell for cell in self._learnt if cell in within]
        derived = [cell for cell in self._derived if cell in within]
        chosen = learnt if combiner.of is None else []
        for item in combiner.of or ():
            found = self._called(item, learnt, derived) if isinstance(item, str) else []
            if not found:
                inner = self._as_combiner(item, name, [*learnt, *derived])
                found = self._make(label(inner), inner, home, grids)
            chosen += found
        if combiner.schemes:
            chosen = self._narrowed(name, "scheme", combiner.schemes, chosen)
        if not chosen:
            raise MacrogridError(f"The combiner {name} has no cells to combine.")
        return list(dict.fromkeys(chosen))

    def _narrowed(
        self, name: str, key: str, patterns: Sequence[str], cells: list[int]
    ) -> list[int]:
        """The cells whose `key` fits one of `patterns`, each of which must fit some."""
        labels, kept = dict.fromkeys(getattr(self.cells[cell], key) for cell in cells), set()
        for pattern in patterns:
            if not (fitting := [text for text in labels if _fits(text, pattern)]):
                raise _lacking(name, key, pattern, labels)
            kept.update(fitting)
        return [cell for cell in cells if getattr(self.cells[cell], key) in kept]

    def _called(self, pattern: str, learnt: list[int], derived: list[int]) -> list[int]:
        """The cells that `pattern` means, by the first reading under which it fits any."""
        form = "{0.learner}/{0.features}" if "/" in pattern else "{0.learner}"
        readings = [
            (learnt, form, pattern),
            (derived, form, pattern),
            (learnt + derived, "{0.learner}", pattern),  # The label itself has a slash.
            (learnt, form, pattern.replace("/", "(*/") if "/" in pattern else f"{pattern}(*"),
            (derived, form, f"{pattern}[*"),
            (learnt, "{0.features}", pattern),
        ]
        for cells, form, wording in readings:
            if found := [cell for cell in cells if _fits(form.format(self.cells[cell]), wording)]:
                return found
        return []

    def _as_combiner(self, item: str | Combiner, name: str, cells: list[int]) -> Combiner:
        known = registry.entries("combiner")
        if isinstance(item, str) and registry.folded(item.partition("(")[0]) not in known:
            labels = dict.fromkeys(self.cells[cell].learner for cell in cells)
            raise _lacking(name, "learner", item, labels)
        combiner: Combiner = resolve("combiner", item)
        return combiner


def _named(name: str, combiner: Combiner, grid: str, inputs: list[Names]) -> list[Names]:
    if combiner.per_cell:
        return [names._replace(learner=f"{name}[{names.learner}]") for names in inputs]
    schemes = dict.fromkeys(part for names in inputs for part in names.scheme.split("+"))
    return [inputs[0]._replace(scheme="+".join(schemes), features="", learner=name, grid=grid)]


def _lacking(name: str, key: str, pattern: str, labels: Iterable[str]) -> MacrogridError:
    return MacrogridError(f"The combiner {name} finds no cell. {unknown(key, pattern, labels)}")


@functools.lru_cache(maxsize=100_000)
def _fits(text: str, pattern: str) -> bool:
    """Case and spaces do not count. Labels may hold brackets, so only * and ? are special."""
    text, pattern = ("".join(one.casefold().split()) for one in (text, pattern))
    return fnmatch.fnmatchcase(text, pattern.replace("[", "[[]"))
