"""The ways in. Each parses a request, names the speaker, runs a job and formats the answer."""
