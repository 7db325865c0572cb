"""HTTP: parse a request, name the speaker, hand a job to the session, format the answer."""
