"""Finding the gold labels that deserve a second look. `doubts` and `copies` know nothing of Django."""
