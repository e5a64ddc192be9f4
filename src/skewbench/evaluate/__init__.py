"""Protocols, running a cell, and result records."""
