"""Sources, readers and generators, each ending in a :class:`~skewbench.data.dataset.Dataset`."""
