"""Fetch and parse the benchmark's data sets. `compare` and scoring import none of this."""
