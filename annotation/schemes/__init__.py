"""Label schemes: trees of questions, held as data."""
