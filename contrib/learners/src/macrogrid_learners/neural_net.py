"""The learner `neural_net`."""

import warnings

import attrs
import numpy as np

import macrogrid as mg
from macrogrid_learners.standard import Standard


@attrs.frozen
class NeuralNet(mg.Learner):
    """The mean of several feed-forward neural networks, by scikit-learn.

    Each of the `networks` has rectified hidden `layers` of these widths, starts from its own random
    weights, and takes up to `steps` steps of L-BFGS on standardised columns and labels. `penalty`
    weighs the squared weights against the sum of squared errors, and is tuned unless it is given.
    """

    layers: tuple[mg.Count, ...] = (16, 8)
    networks: mg.Count = 3
    steps: mg.Count = 50
    penalty: mg.Positive | None = None

    def space(self) -> mg.Space:
        return {} if self.penalty else {"penalty": mg.Choice((50.0, 20.0, 8.0, 3.0))}

    def forecast(self, task: mg.Task) -> mg.Array:
        forecasts = np.empty((len(task.new), len(task.labels)))
        for label, seed in enumerate(task.seeds):
            problem = Standard.of(task, label)
            seeds = np.random.default_rng(seed).integers(2**31, size=self.networks)
            total = sum(self._one(problem, one) for one in seeds.tolist())
            forecasts[:, label] = problem.restored(np.asarray(total) / self.networks)
        return forecasts

    def _one(self, problem: Standard, seed: int) -> mg.Array:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.neural_network import MLPRegressor

        network = MLPRegressor(
            hidden_layer_sizes=self.layers,
            solver="lbfgs",
            alpha=self.penalty or 20.0,
            max_iter=self.steps,
            random_state=seed,
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # Stopping early is intended.
            network.fit(problem.x, problem.y)
        # Its own `predict` rounds a row differently with other rows beside it; `vecdot` does not.
        output = problem.new
        for layer, weights in enumerate(network.coefs_):
            active = np.maximum(output, 0) if layer else output
            output = np.vecdot(active[:, None], weights.T.copy()) + network.intercepts_[layer]
        return output[:, 0]
