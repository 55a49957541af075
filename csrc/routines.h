/* The table of vector routines. Each CPU path compiles table.h once; dispatch.c picks one. */
#ifndef DPMIX_ROUTINES_H
#define DPMIX_ROUTINES_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined(__GNUC__) && defined(__x86_64__)
#define DPMIX_X86 1
#endif

/* Rows handed to a routine are padded to a multiple of this many doubles. */
#define DPMIX_LANES 8

typedef struct {
    const char *name;

    /* categorical.h */
    double (*normalise_columns)(double *scores, ptrdiff_t n_rows, ptrdiff_t stride,
                                ptrdiff_t n_columns, double *log_totals);
} dpmix_routines;

/* The widest path that the CPU runs, no wider than the one named (NULL for any). */
const dpmix_routines *dpmix_choose_routines(const char *widest);

#endif
