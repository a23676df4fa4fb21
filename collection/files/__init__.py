"""Reading the files that people have. It knows nothing of Django."""
