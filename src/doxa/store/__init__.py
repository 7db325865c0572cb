"""The commit log, the indexes built from it, and the child processes that hold their clones."""
