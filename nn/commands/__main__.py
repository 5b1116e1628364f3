"""`python -m nn.commands` is the `buthow` command, for when that is not on the path."""

import sys

from nn.commands import main

if __name__ == "__main__":
    sys.exit(main())
