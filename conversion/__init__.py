"""Flair's models in, and ONNX out."""
