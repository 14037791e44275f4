"""The `charword` command. Its modules import torch only when a subcommand runs, so that `--help` is quick."""
