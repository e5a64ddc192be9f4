"""Stored results: their files, their summary, their provenance, and how parts are joined."""
