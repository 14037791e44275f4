"""Reads corpora and text as people keep them."""
