"""Overlay, window, tables and report."""
