"""Who is speaking, and which facts and graphs are theirs to read and write."""
