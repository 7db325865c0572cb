"""What the features' routes and tools are written with.

Child processes import `paging`, so neither it nor this file may import FastAPI or pydantic.
"""
