"""Closures, PERCLOS and attention, in seconds of source time."""
