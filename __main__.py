"""Runs the command as `python -m charword`, which is the form that `accelerate launch -m` needs."""

from .scripts.main import main

raise SystemExit(main())
