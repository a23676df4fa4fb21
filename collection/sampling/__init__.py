"""Choosing posts from the pool."""
