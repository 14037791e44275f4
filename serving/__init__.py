"""What serves a published model. These modules are uploaded as they are, so they import nothing of charword."""
