"""More feature blocks for macrogrid."""
