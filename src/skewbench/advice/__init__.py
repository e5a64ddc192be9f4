"""The recommended model: choose it, fit it, store it, explain it and check it."""
