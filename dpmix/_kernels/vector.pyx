"""Picks the vector routines for this CPU, once. DPMIX_CPU names the widest path allowed."""

import os

from dpmix.errors import check_choice


cdef extern from "routines.h":
    const Routines *dpmix_choose_routines(const char *widest)


cdef bytes widest = check_choice(
    "DPMIX_CPU", os.environ.get("DPMIX_CPU") or "avx512", ("baseline", "avx2", "avx512")
).encode()
cdef const Routines *chosen = dpmix_choose_routines(widest)


cdef const Routines *routines() noexcept nogil:
    return chosen


def cpu_path():
    """The name of the path in use."""
    return chosen.name.decode()
