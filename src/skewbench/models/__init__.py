"""Encode a table, score its rows, and decide on their labels."""
