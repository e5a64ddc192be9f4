"""Describe each row of a log by the earlier rows of its entities."""
