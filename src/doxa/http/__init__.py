"""HTTP: parse a request, name the speaker, call the facade, format the answer."""
