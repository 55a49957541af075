# Row-major BLAS and LAPACK, through SciPy.

from scipy.linalg.cython_blas cimport dgemm, dgemv, dtrmm, dtrsv
from scipy.linalg.cython_lapack cimport dpotrf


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


cdef inline void times_vector(
    bint transpose, int n, const double *matrix, const double *x, double *out
) noexcept nogil:
    """out = matrix @ x, for a square matrix."""
    cdef char flag = b"N" if transpose else b"T"
    cdef double one = 1, zero = 0
    cdef int step = 1
    dgemv(&flag, &n, &n, &one, <double *>matrix, &n, <double *>x, &step, &zero, out, &step)


cdef inline bint cholesky(int n, double *matrix, int stride) noexcept nogil:
    """Overwrite the upper triangle with U, where UᵀU = matrix. False if that fails."""
    cdef int info
    dpotrf(b"L", &n, matrix, &stride, &info)
    return info == 0


cdef inline void solve_upper(
    bint transpose, int n, const double *upper, int stride, double *x
) noexcept nogil:
    """x = U⁻¹ x."""
    cdef char flag = b"N" if transpose else b"T"
    cdef int step = 1
    dtrsv(b"L", &flag, b"N", &n, <double *>upper, &stride, x, &step)


cdef inline void times_upper(
    int n_rows, int n, double *rows, const double *upper, int stride
) noexcept nogil:
    """rows = rows @ U, both with the same stride."""
    cdef double one = 1
    dtrmm(b"L", b"L", b"N", b"N", &n, &n_rows, &one, <double *>upper, &stride, rows, &stride)
