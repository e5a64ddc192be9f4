"""Preprocessing, classifier candidates and their cross-validated selection."""
