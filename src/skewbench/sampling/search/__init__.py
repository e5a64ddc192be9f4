"""The search for a subset: its rewards, its budget and the training loop."""
