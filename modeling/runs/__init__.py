"""Runs: starting them, their files, and using the models that they leave."""
