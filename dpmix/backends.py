"""Finds a step in the compiled kernels or in their NumPy reference."""

from importlib import import_module
from types import ModuleType

from dpmix.errors import check_choice

PACKAGES = {"compiled": "dpmix._kernels", "python": "dpmix.reference"}


def kernel(backend: str, name: str) -> ModuleType:
    """The module `name` of a backend. Both backends give it the same public names."""
    return import_module(f"{PACKAGES[check_choice('backend', backend, PACKAGES)]}.{name}")
