/* The table of vector routines. Each CPU path compiles table.h once; dispatch.c picks one. */
#ifndef DPMIX_ROUTINES_H
#define DPMIX_ROUTINES_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "layout.h"

#if defined(__GNUC__) && defined(__x86_64__)
#define DPMIX_X86 1
#endif

/* Rows handed to a routine are padded to a multiple of this many doubles. */
#define DPMIX_LANES 8

/* The largest order that factor_small takes. */
#define DPMIX_SMALL_MATRIX 48

typedef struct {
    const char *name;

    /* rows.h */
    void (*add_row)(double *to, const double *row, double times, ptrdiff_t n);
    double (*combine_rows)(double *out, double a, const double *x, double b, const double *y,
                           ptrdiff_t n);
    double (*dot)(const double *a, const double *b, ptrdiff_t n);
    ptrdiff_t (*find_changes)(const int32_t *a, const int32_t *b, ptrdiff_t n, int32_t *found);

    /* collapsed.h */
    void (*shrink)(const double *spectrum, const double *level, const double *total, double np,
                   ptrdiff_t n, double *diagonal, dpmix_shrunk *out);
    void (*place_mean)(double *mean, const double *diagonal, double p, const double *total,
                       double along, const double *level, const double *normals, ptrdiff_t n);
    void (*set_predictive_lane)(double *lane, const double *diagonal, const double *total,
                                ptrdiff_t n_times);
    void (*predict)(const double *panels, ptrdiff_t n, ptrdiff_t n_times, const double *row,
                    const double *level, double *scores);

    /* gaps.h */
    int (*factor_small)(double *matrix, ptrdiff_t n, ptrdiff_t stride, double *h);
    void (*derive_gap_panel)(double *panel, ptrdiff_t n_replicates);
    void (*score_gappy)(const dpmix_gaps *gaps, ptrdiff_t first, ptrdiff_t n_items,
                        const double *panels, ptrdiff_t n_components, double *scores,
                        ptrdiff_t stride);
    void (*sum_gappy)(const dpmix_gaps *gaps, const int32_t *items, ptrdiff_t n_items,
                      const double *panel, double *sums);
    void (*weigh_gappy)(const dpmix_gaps *gaps, const int32_t *items, ptrdiff_t n_items,
                        const double *variances, double *diagonal, double *linear,
                        double *factors);

    /* categorical.h */
    void (*draw_columns)(const double *scores, const double *log_weights, ptrdiff_t n_rows,
                         ptrdiff_t stride, ptrdiff_t n_columns, const double *uniforms,
                         double *cumulative, int32_t *labels);
    double (*weigh_row)(double *scores, ptrdiff_t n, double power);
    double (*normalise_columns)(double *scores, ptrdiff_t n_rows, ptrdiff_t stride,
                                ptrdiff_t n_columns, double *log_totals);

    /* words.h */
    void (*add_word_scores)(const uint16_t *words, ptrdiff_t n_items, ptrdiff_t n_words,
                            const double *table, const double *from, ptrdiff_t from_stride,
                            double *scores);
    void (*count_words)(const uint16_t *words, ptrdiff_t n_items, ptrdiff_t n_words,
                        const double *shares, double *table);
    double (*share_out)(double *scores, ptrdiff_t n_items, ptrdiff_t n_panels, ptrdiff_t stride);
} dpmix_routines;

/* The widest path that the CPU runs, no wider than the one named (NULL for any). */
const dpmix_routines *dpmix_choose_routines(const char *widest);

#endif
