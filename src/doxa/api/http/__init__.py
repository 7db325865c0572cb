"""The HTTP server: the features' routes, and the middleware in front of them."""
