"""`python -m bossa_core` is the `bossa-lab` command."""

import sys

from bossa_core.cli import main

sys.exit(main())
