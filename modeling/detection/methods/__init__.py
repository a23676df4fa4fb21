"""The detectors. They work on plain values, and know nothing of Django."""
