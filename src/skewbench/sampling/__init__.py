"""The samplers and classifiers that users import."""
