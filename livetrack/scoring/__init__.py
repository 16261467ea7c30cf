"""Scoring against labelled folders."""
