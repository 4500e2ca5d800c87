"""From a study and its data to cells, before any work starts."""
