"""`python -m hpcsimmap` is the `hpcsimmap` command."""

from hpcsimmap.cli.main import main

raise SystemExit(main())
