"""Reads the files that users have, and writes the ones that they get."""
