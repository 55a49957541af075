/* Steps and scores a dpmix chain from C, without the GIL.
 *
 * Make the chain in Python with TimeCourseMixture.stepper, and hold a reference to that object
 * for as long as its handle is in use. Nothing needs linking: dpmix_import finds the functions. */
#ifndef DPMIX_H
#define DPMIX_H

#include <Python.h>
#include <stddef.h>
#include <stdint.h>

/* A later version only adds functions to the end of the table. */
#define DPMIX_API_VERSION 1

typedef enum {
    DPMIX_OK,
    DPMIX_BUSY,         /* another thread is using this chain */
    DPMIX_BAD_ARGUMENT, /* a count is out of range, or a value is infinite */
    DPMIX_NO_MEMORY
} dpmix_status;

typedef struct dpmix_chain dpmix_chain;

/* In the order and units of the data. The pointers hold until the chain next advances. */
typedef struct {
    ptrdiff_t n_items, n_times, n_replicates, n_components;
    int64_t sweep;
    double alpha, loglik;
    const int32_t *labels; /* n_items; -1 for a row that was left out */
    const int32_t *sizes;  /* n_components */
    const double *means;   /* n_components x n_times */
    const double *sds;     /* n_components x 3: item, time, residual */
} dpmix_state;

typedef struct {
    int version;

    /* Needs the GIL. NULL, with a TypeError set, unless `stepper` is a Stepper. */
    dpmix_chain *(*chain_of)(PyObject *stepper);

    /* The rest run with or without the GIL. */
    const dpmix_state *(*state)(const dpmix_chain *chain);

    /* Takes the GIL for a moment only when the components outgrow their arrays. */
    dpmix_status (*advance)(dpmix_chain *chain, int64_t n_sweeps);

    /* Log densities (n_items x n_components) of any items under the present components.
     * `values` is n_items x n_times x n_replicates, with NaN where missing. */
    dpmix_status (*score)(dpmix_chain *chain, const double *values, ptrdiff_t n_items,
                          double *log_densities);
} dpmix_api;

/* Needs the GIL. NULL, with an exception set, if dpmix is missing or older than this header. */
static inline const dpmix_api *dpmix_import(void) {
    PyObject *module = PyImport_ImportModule("dpmix._kernels.stepper");
    PyObject *capsule = module ? PyObject_GetAttrString(module, "API") : NULL;
    const dpmix_api *api =
        capsule ? (const dpmix_api *)PyCapsule_GetPointer(capsule, "dpmix_api") : NULL;
    Py_XDECREF(capsule);
    Py_XDECREF(module);
    if (api && api->version < DPMIX_API_VERSION) {
        PyErr_Format(PyExc_ImportError, "built for dpmix's C API %d, but the installed one is %d",
                     DPMIX_API_VERSION, api->version);
        return NULL;
    }
    return api;
}

#endif
