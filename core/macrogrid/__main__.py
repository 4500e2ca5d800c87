"""`python -m macrogrid` is the `macrogrid` command."""

import sys

from macrogrid.cli.main import main

sys.exit(main())
