"""Aggregation and statistics."""
