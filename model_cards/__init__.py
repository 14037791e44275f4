"""Model cards: the templates, and the code that fills them from a training run."""
