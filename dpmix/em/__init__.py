"""Expectation-maximisation for any family of components: the loop, its starts, the choice of K."""
