"""`python -m abreast` is the `abreast` command."""

import sys

from abreast._cli import main

sys.exit(main())
