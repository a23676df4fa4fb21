"""A snapshot, made ready to publish."""
