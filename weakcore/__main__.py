import sys

from weakcore.cli.main import main

sys.exit(main())
