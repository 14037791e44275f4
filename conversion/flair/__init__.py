"""Converts Flair checkpoints, without Flair and without running their pickles."""
