/* How the time-course routines find their numbers. dpmix/kernel_types.py explains the rows. */
#ifndef DPMIX_LAYOUT_H
#define DPMIX_LAYOUT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __GNUC__
#define PREFETCH(address) __builtin_prefetch(address)
#else
#define PREFETCH(address) ((void)(address))
#endif

#define LOG_2PI 1.8378770664093453

enum { ROW_DOF, ROW_SHARE, ROW_GAPPY, ROW_LEVEL, ROW_WITHIN, ROW_SHAPE, ROW_LEVEL2, ROW_COUNT,
       ROW_CURVE };

/* A panel holds the same fields of DPMIX_LANES components, field after field. */
enum { GAP_ITEM, GAP_TIME, GAP_RESIDUAL, GAP_PRECISION, GAP_PAIRS };
enum { PREDICTIVE_CONSTANT, PREDICTIVE_RESIDUAL, PREDICTIVE_P, PREDICTIVE_R, PREDICTIVE_LEVEL,
       PREDICTIVE_TDT, PREDICTIVE_EDT, PREDICTIVE_EDE, PREDICTIVE_GAMMA, PREDICTIVE_CURVE };

typedef struct {
    ptrdiff_t first; /* the number of the first item with gaps */
    ptrdiff_t n_times, stride, n_replicates, n_fields;
    double has_level; /* 0 for centred items: their level has a flat prior */
    const double *means, *tallies;
    const int32_t *counts;
} dpmix_gaps;

typedef struct {
    double tdt, edt, ede;      /* tᵀDt, eᵀDt and eᵀDe, for the sum t of the items' curves */
    double kept;               /* Σ e² / (1 + n p s) */
    double growth, log_growth; /* Π (1 + n p s) = growth · exp(log_growth) */
} dpmix_shrunk;

#endif
