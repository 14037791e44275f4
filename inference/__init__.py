"""Opens models for use, and runs them over files."""
