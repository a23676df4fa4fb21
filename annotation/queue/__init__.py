"""Who labels what, and what their votes come to."""
