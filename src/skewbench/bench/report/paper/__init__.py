"""The report of the paper's protocol."""
