"""Where files come from. Nothing here imports a numerical library or, until needed, a client."""
