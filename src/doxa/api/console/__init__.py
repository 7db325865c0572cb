"""The web console: pages for people, over the jobs that agents call."""
