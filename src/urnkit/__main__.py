"""Entry point for `python -m urnkit`, which is equivalent to the `urnkit` command."""

import sys

from urnkit._cli import main

if __name__ == "__main__":
    sys.exit(main())
