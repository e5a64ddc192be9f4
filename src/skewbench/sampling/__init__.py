"""The samplers that users import."""
