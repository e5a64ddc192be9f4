"""Fitted models as arrays and numbers, which can be stored and need no training rows."""
