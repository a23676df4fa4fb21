"""Text handling that knows nothing of Django."""
