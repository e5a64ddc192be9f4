"""`skewbench.compare`: from one table to a recommendation, in this process."""
