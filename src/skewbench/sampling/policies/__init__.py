"""What gives each row its probability of being kept."""
