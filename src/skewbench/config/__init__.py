"""The validated settings. Nothing here imports a numerical library."""
