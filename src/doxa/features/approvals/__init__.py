"""Actions and calls that wait for a person's yes."""
