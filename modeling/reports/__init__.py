"""A finished run as tables and charts, for pages and downloads."""
