"""Corpora, metrics and the training loops."""
