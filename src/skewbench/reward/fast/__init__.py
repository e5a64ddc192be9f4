"""Compiled ways to fit and score the common classifiers."""
