"""Clustering of replicated time courses."""
