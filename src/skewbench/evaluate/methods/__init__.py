"""Each benchmarked method behind one interface."""
