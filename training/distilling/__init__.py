"""Turns a slow tagger into a small, fast one."""
