"""`skewbench.compare`: one table, in this process."""
