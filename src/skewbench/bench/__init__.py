"""The benchmark: many data sets, their config, workflow, statistics and reports."""
