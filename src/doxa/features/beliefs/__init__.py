"""What a speaker believes, how fresh that is, and what the store held before."""
