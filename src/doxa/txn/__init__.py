"""The one door: every change is tried in the writer, logged, and then published."""
