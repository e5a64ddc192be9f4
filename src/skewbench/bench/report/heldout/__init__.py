"""The report of the held-out protocol."""
