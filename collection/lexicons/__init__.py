"""Word lists: reading, storing and choosing their terms."""
