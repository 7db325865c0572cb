"""Judge actions, commit their effects, and keep every verdict."""
