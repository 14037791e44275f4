"""What a pipeline or a trainer swaps in for speed. Each part gives what its plain counterpart does."""
