"""The recursion of an echo-state network."""

import numpy as np

import macrogrid as mg
from macrogrid_plugins.numerics.compiling import compiled


@compiled()
def run_states(
    u: mg.Array, inward: mg.Array, recurrent: mg.Array, leak: float, washout: int
) -> mg.Array:
    """The state after each row of `u`, from zero. The last column of `inward` is the constant's.

    A row with a hole is passed over. It is NaN, as are the first `washout` rows that have none.
    """
    size, width = len(recurrent), u.shape[1]
    states = np.empty((len(u), size))
    state, drive = np.empty(size), np.empty(size)
    for i in range(size):
        state[i] = 0.0
    seen = 0
    for row in range(len(u)):
        for i in range(size):
            total = inward[i, width]
            for j in range(width):
                total += inward[i, j] * u[row, j]
            for j in range(size):
                total += recurrent[i, j] * state[j]
            drive[i] = total
        complete = not np.isnan(drive[0])
        seen += complete
        for i in range(size):
            if complete:
                state[i] = (1 - leak) * state[i] + leak * np.tanh(drive[i])
            states[row, i] = state[i] if complete and seen > washout else np.nan
    return states
