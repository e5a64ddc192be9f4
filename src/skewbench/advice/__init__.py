"""Recommendation, calibration and stored recipes."""
