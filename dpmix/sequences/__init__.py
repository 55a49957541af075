"""Mixtures of position-specific letter probabilities."""
