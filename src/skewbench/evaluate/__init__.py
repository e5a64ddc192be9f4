"""Run one method on one fold, and record the result. Both `compare` and the benchmark call it."""
