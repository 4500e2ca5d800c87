"""What each origin knew: a single file, real-time vintages, or simulated draws."""

import functools
from collections.abc import Iterable, Sequence
from typing import Self

import attrs
import numpy as np

from macrogrid.contracts.base import Positions
from macrogrid.contracts.source import Simulation
from macrogrid.discovery.describing import identity
from macrogrid.hashing import Hashes, mixed, prefix_hashes, stable
from macrogrid.panel import Panel, Vintage, Vintages
from macrogrid.periods import period


@attrs.frozen(eq=False)
class History:
    """One vintage, cut back to each origin: pseudo-real time. Periods are ordinals here."""

    latest: Panel

    @property
    def freq(self) -> str:
        return str(self.latest.periods.freqstr)

    @property
    def origins(self) -> Positions:
        return self.latest.periods.asi8

    def whole(self, replication: int) -> Panel:
        """Everything that is known today."""
        return self.latest

    def release(self, origin: int, replication: int) -> Panel:
        """The panel in which `origin` looks things up. It may run past the origin."""
        return self.whole(replication)

    def fingerprints(self, series: Sequence[str] | None, replication: int) -> Hashes:
        """For each of `origins`, a hash of what it knew of `series`, or of all."""
        levels = self.latest.levels if series is None else self.latest.levels[list(series)]
        codes = self.latest.tcodes.to_dict()
        about = [(name, self.latest.groups.get(name), codes.get(name)) for name in levels]
        return prefix_hashes(levels.to_numpy(dtype=float), stable(self.latest.periods[0], about))

    def portable(self, origins: Iterable[int]) -> Self:
        """What a worker with no access to the files needs for these origins."""
        return self

    def digest(self) -> str:
        return self.latest.digest()


@attrs.frozen(eq=False)
class RealTime(History):
    """A vintage for each origin."""

    latest: Vintages

    @property
    def origins(self) -> Positions:
        return np.array([origin.ordinal for origin in self.latest.releases], dtype=np.int64)

    def release(self, origin: int, replication: int) -> Panel:
        return self.latest.at(period(origin, self.freq))

    def fingerprints(self, series: Sequence[str] | None, replication: int) -> Hashes:
        digests = [stable(vintage.digest, series) for vintage in self.latest.releases.values()]
        return np.array(digests, dtype=np.uint64)

    def portable(self, origins: Iterable[int]) -> Self:
        needed = set(origins)
        releases = {
            origin: Vintage(vintage.name, vintage.digest, _Held(self.latest.at(origin)))
            for origin, vintage in self.latest.releases.items()
            if origin.ordinal in needed
        }
        return attrs.evolve(
            self, latest=Vintages.of(next(iter(releases.values())).read(), releases)
        )


@attrs.frozen(eq=False)
class _Held:
    panel: Panel

    def __call__(self) -> Panel:
        return self.panel


@attrs.frozen(eq=False)
class Simulated(History):
    """A draw for each replication, made again wherever it is needed. `latest` is the first."""

    source: Simulation
    seed: int
    key: str

    @classmethod
    def of(cls, source: Simulation, seed: int) -> Self:
        return cls(source.draw(generator(seed, 1)), source, seed, identity(source))

    def whole(self, replication: int) -> Panel:
        return _draw(self, replication)

    def fingerprints(self, series: Sequence[str] | None, replication: int) -> Hashes:
        return mixed(self.origins, stable(self.key, self.seed, series, replication))

    def digest(self) -> str:
        return f"{stable(self.key, self.seed):016x}"


def generator(seed: int, replication: int) -> np.random.Generator:
    return np.random.default_rng([seed, replication])


@functools.lru_cache(maxsize=2)
def _draw(history: Simulated, replication: int) -> Panel:
    return history.source.draw(generator(history.seed, replication))
