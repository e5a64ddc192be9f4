"""Subset of rows -> score."""
