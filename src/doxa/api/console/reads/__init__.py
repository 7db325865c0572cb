"""What the pages ask of a reader. Nothing here imports the web framework, so readers stay small."""
