# Row-major BLAS and LAPACK, through SciPy.

from scipy.linalg.cython_blas cimport dgemm


cdef inline void multiply(
    bint transpose_a, bint transpose_b, int n_rows, int n_columns, int n_inner,
    const double *a, int stride_a, const double *b, int stride_b,
    double keep, double *out, int stride_out,
) noexcept nogil:
    """out = keep * out + a @ b, each factor transposed on request."""
    cdef char flag_a = b"T" if transpose_a else b"N"
    cdef char flag_b = b"T" if transpose_b else b"N"
    cdef double one = 1
    dgemm(&flag_b, &flag_a, &n_columns, &n_rows, &n_inner, &one, <double *>b, &stride_b,
          <double *>a, &stride_a, &keep, out, &stride_out)
