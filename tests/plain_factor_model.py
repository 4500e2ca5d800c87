"""`ar` and `fm` as a researcher would write them in numpy: the tests' reference and the peer."""

import itertools

import numpy as np


def by_codes(levels, codes):
    out = np.full(levels.shape, np.nan)
    for column, code in enumerate(codes):
        x = levels[:, column]
        if code == 7:
            x = np.diff(x[1:] / x[:-1] - 1)
        else:
            x = np.diff(np.log(x) if code > 3 else x, (code - 1) % 3)
        out[len(out) - len(x) :, column] = x
    return out


def without_outliers(x):
    lower, median, upper = np.nanquantile(x, [0.25, 0.5, 0.75], axis=0)
    return np.where((np.abs(x - median) > 10 * (upper - lower)) & (upper > lower), np.nan, x)


def components(x, count):
    z = (x - x.mean(axis=0)) / x.std(axis=0)
    loadings = np.linalg.eigh(z.T @ z)[1][:, ::-1][:, :count]
    return z @ loadings, loadings


def em(x, factors=8):
    holes, before = np.isnan(x), None
    x = np.where(holes, np.nanmean(x, axis=0), x)
    for _ in range(50):
        scores, loadings = components(x, factors)
        common = scores @ loadings.T
        x = np.where(holes, x.mean(axis=0) + x.std(axis=0) * common, x)
        if before is not None and ((common - before) ** 2).sum() < 1e-6 * (before**2).sum():
            break
        before = common
    return x


def lagged(x, lags=12):
    """Complete rows only, lag after lag."""
    return np.column_stack([x[lags - 1 - lag : len(x) - lag] for lag in range(lags)])


def by_bic(x, y, new, candidates):
    """The forecast of the best of `candidates`, which are lists of columns, the least first."""
    x, new, rows = np.column_stack([x, np.ones(len(x))]), np.append(new, 1.0), len(x)
    gram, cross, total = x.T @ x, x.T @ y, y @ y
    best = (np.inf, np.nan)
    for number, columns in enumerate(candidates):
        kept = np.append(columns, -1).astype(int)
        if len(kept) <= rows / 3 or number == 0:
            slopes = np.linalg.solve(gram[kept][:, kept], cross[kept])
            bic = rows * np.log((total - slopes @ cross[kept]) / rows) + len(kept) * np.log(rows)
            best = min(best, (bic, new[kept] @ slopes))
    return best[1]


AR = [np.arange(order) for order in range(1, 13)]
FM = [
    np.r_[:own, 12 + np.arange(96).reshape(12, 8)[:lags, :count].ravel()]
    for own, lags, count in itertools.product([1, 3, 6, 12], [1, 3, 6, 12], [3, 6, 8])
]


def forecasts_at(panel, changes, horizons):
    """Direct forecasts by (learner, target, horizon), from the monthly data known at an origin."""
    x = without_outliers(panel[:, (~np.isnan(panel)).sum(axis=0) >= 36])
    factors = lagged(components(em(x), 8)[0])
    forecasts = {}
    for target, g in changes.items():
        rows, total = np.column_stack([lagged(g), factors]), np.cumsum(g)[11:]
        for h in horizons:
            y = (total[h:] - total[:-h]) / h
            forecasts["ar", target, h] = by_bic(rows[:-h, :12], y, rows[-1, :12], AR)
            forecasts["fm", target, h] = by_bic(rows[:-h], y, rows[-1], FM)
    return forecasts
