"""Importing a file: check all of it, write it out of sight in batches, then publish it or undo it."""
