"""The built-in plugins: one folder a kind, one module and one entry point a method."""
