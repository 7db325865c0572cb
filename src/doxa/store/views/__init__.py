"""What a child process holds: a replica of the store, and each speaker's view of it."""
