"""A matrix product whose rounding does not depend on its shape."""

import numpy as np

import macrogrid as mg


def dots(rows: mg.Array, weights: mg.Array) -> mg.Array:
    """`rows @ weights.T`, each entry the same to the bit whatever else is in the product."""
    products: mg.Array = np.vecdot(
        np.ascontiguousarray(rows)[:, None, :], np.ascontiguousarray(weights)
    )
    return products
