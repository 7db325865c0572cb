"""Doxa in a Python program: on a folder, on a server, and in front of a function."""
