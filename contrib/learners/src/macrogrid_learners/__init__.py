"""More learners for macrogrid."""
