from rfshap.cli import main

raise SystemExit(main())
