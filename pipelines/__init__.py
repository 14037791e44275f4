"""Text to entities and vectors."""
