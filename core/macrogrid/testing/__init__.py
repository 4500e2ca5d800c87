"""The conformance kit: what `macrogrid check` runs, for a plugin's own tests too.

from macrogrid.testing import assert_conforms

def test_conforms():
    assert_conforms("learner", "my_learner")
"""

from macrogrid.testing.kit import Finding, Kit, assert_conforms, check
from macrogrid.testing.samples import sample_panel

__all__ = ["Finding", "Kit", "assert_conforms", "check", "sample_panel"]
