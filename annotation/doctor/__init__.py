"""Checks that what is stored obeys the rules. It only reads, and takes no lock."""
