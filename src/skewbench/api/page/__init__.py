"""The page of `skewbench compare`, which opens with a decision."""
