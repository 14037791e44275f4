"""Metrics, scores and lists of errors."""
