"""Steps a dpmix chain from Cython, without the GIL."""

from dpmix.capi cimport DPMIX_OK, dpmix_api, dpmix_chain, dpmix_import

cdef const dpmix_api *api = dpmix_import()


def together(stepper, Py_ssize_t first, Py_ssize_t second, int n_sweeps):
    """The share of the next sweeps in which two items are in one component."""
    cdef dpmix_chain *chain = api.chain_of(stepper)
    cdef int _sweep, count = 0
    if not (0 <= first < api.state(chain).n_items and 0 <= second < api.state(chain).n_items):
        raise IndexError("no such item")
    with nogil:
        for _sweep in range(n_sweeps):
            if api.advance(chain, 1) != DPMIX_OK:
                raise RuntimeError("the chain could not advance")
            count += api.state(chain).labels[first] == api.state(chain).labels[second]
    return count / n_sweeps
