"""Projects, their members, and how people get in."""
