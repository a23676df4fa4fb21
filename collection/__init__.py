"""Posts: reading files, live sources, lexicons, duplicates and sampling."""
