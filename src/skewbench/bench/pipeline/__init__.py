"""What the Snakefile calls: look-ups for its rules, their steps, and its hooks."""
