"""What turns features into a loss, and into scored spans."""
