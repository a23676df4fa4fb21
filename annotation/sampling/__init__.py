"""Queueing what was drawn, and learning about the pool from its labels."""
