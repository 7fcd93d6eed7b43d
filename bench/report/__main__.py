"""Run as `python3 -m report`, which bench/run does."""

import sys

from .command import main

sys.exit(main(sys.argv[1:]))
