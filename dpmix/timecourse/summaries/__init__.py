"""From draws to an answer: components, clusters, their curves, and how far to trust them."""
