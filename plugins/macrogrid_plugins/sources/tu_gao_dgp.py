from typing import Annotated, Literal, NamedTuple

import attrs
import numpy as np
import pandas as pd
from annotated_types import Ge, Le

import macrogrid as mg
from macrogrid_plugins.sources.simulated import (
    Observations,
    Predictors,
    periods_of,
    simulated_panel,
)

Strength = Annotated[float, Ge(0), Le(1)]


class Design(NamedTuple):
    #: The variance of each factor's loadings at full strength.
    sizes: tuple[float, ...]
    #: The target's slopes on the factors, and then on their lags if it has any.
    slopes: tuple[float, ...]
    #: The range of the predictors' noise deviations.
    noise: tuple[float, float]


DESIGNS = {
    1: Design((3, 2, 1, 0.7), (1, 0, 2, 5), (0.1, 0.5)),
    2: Design((3, 2, 1, 0.7), (0, 0, 0, 5), (0.1, 0.5)),
    3: Design((1, 1), (1, 0, 0.7, 0), (0.8, 1)),
}


@attrs.frozen
class TuGaoDgp(mg.Simulation):
    """A simulated factor model, in which some factors forecast the target a period ahead.

    Tu and Gao's DGP1 to DGP3, by `design`. In 1, three of four factors drive the target `y`; in 2,
    only the weakest does; in 3, one of two does, with its lag. `strengths` has an exponent for each
    factor: 1, the default, is strong, and with 0.5 its eigenvalue grows only as the root of the
    number of `predictors`. These are `x1`, `x2`, ..., in the group "predictors". The panel has one
    period more than `observations`, which counts pairs of predictors and next outcome.
    """

    design: Literal[1, 2, 3] = 1
    strengths: tuple[Strength, ...] | None = None
    observations: Observations = attrs.field(default=100, kw_only=True)
    predictors: Predictors = attrs.field(default=500, kw_only=True)

    def __attrs_post_init__(self) -> None:
        count = len(DESIGNS[self.design].sizes)
        if self.strengths is not None and len(self.strengths) != count:
            raise ValueError(f"design {self.design} has {count} factors: give {count} strengths.")

    def truth(self, rng: np.random.Generator) -> tuple[pd.DataFrame, mg.Array]:
        """What drives the next outcome in the panel that `rng` draws, and its slopes."""
        drivers = self._drivers(self._stream(rng))[1:]
        slopes = np.array(DESIGNS[self.design].slopes, dtype=float)
        return pd.DataFrame(drivers, periods_of(drivers)), slopes

    def draw(self, rng: np.random.Generator) -> mg.Panel:
        design, width, rng = DESIGNS[self.design], self.predictors, self._stream(rng)
        drivers, count = self._drivers(rng), len(design.sizes)
        y = drivers[:-1] @ design.slopes + rng.standard_normal(len(drivers) - 1)
        deviations = np.sqrt(width ** (self._exponents - 1) * design.sizes)
        loadings = deviations[:, None] * rng.standard_normal((count, width))
        noise = rng.uniform(*design.noise, width) * rng.standard_normal((len(y), width))
        return simulated_panel(y, drivers[1:, :count] @ loadings + noise, ["predictors"] * width)

    @property
    def _exponents(self) -> mg.Array:
        return np.array(self.strengths or (1,) * len(DESIGNS[self.design].sizes), dtype=float)

    def _stream(self, rng: np.random.Generator) -> np.random.Generator:
        """Its own for each design. Two with the same outcomes would be ranked as one contest."""
        key = [self.design, self.predictors, *np.round(1e6 * self._exponents).astype(int)]
        return np.random.default_rng([int(rng.integers(2**63)), *key])

    def _drivers(self, rng: np.random.Generator) -> mg.Array:
        """The factors, with their lags if the target has those, from a period before the panel."""
        design = DESIGNS[self.design]
        factors = rng.standard_normal((self.observations + 3, len(design.sizes)))
        return np.hstack([factors[1:], factors[:-1]])[:, : len(design.slopes)]
