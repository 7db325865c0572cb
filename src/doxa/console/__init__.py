"""The web console: pages for people, over the facade that agents call."""
