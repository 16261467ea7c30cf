"""Terrain, pits, moments, and the matchers that pick the eyes."""
