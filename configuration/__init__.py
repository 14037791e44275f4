"""Configs, label conventions, and the export of a model's code beside its weights."""
