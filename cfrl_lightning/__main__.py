"""`python -m cfrl_lightning` is `cfrl`."""

import sys

from cfrl_lightning.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
