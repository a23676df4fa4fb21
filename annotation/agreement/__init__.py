"""The mathematics of agreement and reliability. It knows nothing of Django."""
