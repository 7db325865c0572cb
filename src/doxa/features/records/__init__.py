"""Business data as it is: JSON objects and rows, read by their shapes and named by their keys."""
