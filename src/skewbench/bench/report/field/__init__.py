"""The leaderboard: whole entries, each a classifier with a method, against each other."""
