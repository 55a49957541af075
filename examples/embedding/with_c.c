/* Steps a dpmix chain and scores an item from C, without the GIL. */
#include <dpmix.h>
#include <math.h>

static const dpmix_api *api;

/* best_fit(stepper, item, n_sweeps): the item's highest log density after that many sweeps. */
static PyObject *best_fit(PyObject *module, PyObject *args) {
    PyObject *stepper;
    Py_buffer item;
    int n_sweeps;
    if (!PyArg_ParseTuple(args, "Oy*i", &stepper, &item, &n_sweeps)) return NULL;
    dpmix_chain *chain = api->chain_of(stepper);
    if (!chain) {
        PyBuffer_Release(&item);
        return NULL;
    }
    const dpmix_state *state = api->state(chain);
    dpmix_status status = DPMIX_BAD_ARGUMENT;
    double best = -INFINITY, *densities = NULL;

    Py_BEGIN_ALLOW_THREADS
    if (item.len == state->n_times * state->n_replicates * (ptrdiff_t)sizeof(double))
        status = api->advance(chain, n_sweeps);
    if (status == DPMIX_OK) {
        densities = malloc(state->n_components * sizeof(double));
        status = densities ? api->score(chain, item.buf, 1, densities) : DPMIX_NO_MEMORY;
    }
    for (ptrdiff_t k = 0; status == DPMIX_OK && k < state->n_components; k++)
        best = fmax(best, densities[k]);
    free(densities);
    Py_END_ALLOW_THREADS

    PyBuffer_Release(&item);
    if (status != DPMIX_OK) return PyErr_Format(PyExc_RuntimeError, "dpmix status %d", status);
    return PyFloat_FromDouble(best);
}

static PyMethodDef methods[] = {{"best_fit", best_fit, METH_VARARGS, NULL}, {NULL}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "with_c", NULL, -1, methods};

PyMODINIT_FUNC PyInit_with_c(void) {
    api = dpmix_import();
    return api ? PyModule_Create(&definition) : NULL;
}
