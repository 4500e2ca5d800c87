"""What sources share. A file becomes a `Grid` of text, then a `Table`, then a panel."""
