"""One hook a kind of plugin. Each answers with the class that does the work.

An entry point in the group `macrogrid.KINDs` names an object that implements its kind's hook.
The base classes in `macrogrid.contracts` implement it for their subclasses, so an entry point
can simply name the class.
"""

import pluggy

hookspec = pluggy.HookspecMarker("macrogrid")
hookimpl = pluggy.HookimplMarker("macrogrid")


@hookspec(firstresult=True)
def macrogrid_source() -> type | None:
    """A `Source`: turns a file, folder or name into what was known at each origin."""


@hookspec(firstresult=True)
def macrogrid_transform() -> type | None:
    """A `Transform`: turns a panel into another."""


@hookspec(firstresult=True)
def macrogrid_block() -> type | None:
    """A `Block`: turns a panel and a target into feature columns."""


@hookspec(firstresult=True)
def macrogrid_scheme() -> type | None:
    """A `Scheme`: says which labels to learn for a horizon, and how they make the forecast."""


@hookspec(firstresult=True)
def macrogrid_learner() -> type | None:
    """A `Learner`, `Regressor` or `SeriesLearner`: turns training data into forecasts."""


@hookspec(firstresult=True)
def macrogrid_tuner() -> type | None:
    """A `Tuner`: chooses settings from a learner's search space."""


@hookspec(firstresult=True)
def macrogrid_combiner() -> type | None:
    """A `Combiner`: turns forecasts into more forecasts."""


@hookspec(firstresult=True)
def macrogrid_interval() -> type | None:
    """An `IntervalMethod`: turns a forecast's past errors into how far off it may be."""


@hookspec(firstresult=True)
def macrogrid_explainer() -> type | None:
    """An `Explainer`: splits the forecast of a learner that does not split its own."""


@hookspec(firstresult=True)
def macrogrid_evaluator() -> type | None:
    """An `Evaluator`: turns forecasts into a table, and perhaps a figure."""


@hookspec(firstresult=True)
def macrogrid_report() -> type | None:
    """A `Report`: writes a result to a file."""


@hookspec(firstresult=True)
def macrogrid_study() -> type | None:
    """A `NamedStudy`: a study file that runs by name."""


KINDS = {
    "source": "sources",
    "transform": "transforms",
    "block": "blocks",
    "scheme": "schemes",
    "learner": "learners",
    "tuner": "tuners",
    "combiner": "combiners",
    "interval": "intervals",
    "explainer": "explainers",
    "evaluator": "evaluators",
    "report": "reports",
    "study": "studies",
}
