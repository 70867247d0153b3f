from pgmulti.cli import main

raise SystemExit(main())
