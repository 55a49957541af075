/* Compiles every routine at the current WIDTH, into the table named TABLE. */
#include "simd.h"

#include "categorical.h"

const dpmix_routines TABLE = {
    .name = PATH_NAME,

    .normalise_columns = normalise_columns,
};
