"""Every registered plugin passes the kit, look-ahead audit included. New ones join unasked."""

import pytest

import macrogrid as mg
from macrogrid import registry
from macrogrid.testing import Kit

#: Settings for plugins that have no defaults, or that are slow with theirs.
SETTINGS = {
    ("learner", "sklearn"): {"name": "ExtraTreesRegressor", "n_estimators": 3},
}
PLUGINS = [(plugin["kind"], plugin["name"]) for plugin in registry.catalogue()]


@pytest.fixture(scope="module")
def kit():
    with Kit() as kit:
        yield kit


@pytest.mark.parametrize(("kind", "name"), PLUGINS)
def test_conforms(kit, kind, name):
    try:
        plugin = mg.resolve(kind, name, **SETTINGS.get((kind, name), {}))
    except mg.MacrogridError as error:
        if name != "x13":
            raise
        pytest.skip(str(error))
    kit.assert_conforms(kind, plugin)
