"""A study's keys, from a file, flags or keywords."""
