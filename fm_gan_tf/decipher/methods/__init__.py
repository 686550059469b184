"""A file for each way of finding the key."""
