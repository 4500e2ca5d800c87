"""The `demo` study."""

import attrs

import macrogrid as mg


@attrs.frozen
class Demo(mg.NamedStudy):
    """A small race on real US quarterly data, 1959 to 2009. It needs no network."""
