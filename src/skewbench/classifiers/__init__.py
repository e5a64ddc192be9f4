"""The classifiers that users import."""
