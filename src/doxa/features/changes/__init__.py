"""What each commit did to a speaker's view, for those who follow the store as it changes."""
