"""The parts of `RareEventClassifier`."""
