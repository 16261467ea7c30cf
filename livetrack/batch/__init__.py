"""Analysing many recordings at once."""
