/* Sequences read several letters at a time. A word numbers a row of a table, and a row holds one
 * number for each of DPMIX_LANES families: a panel. Scores have such a row for each sequence. */

#define VECTORS (DPMIX_LANES / WIDTH)
#define EACH_VECTOR for (int v = 0; v < VECTORS; v++)

/* Each sequence's scores: its row of `from`, plus the rows that its words name. */
static void add_word_scores(const uint16_t *words, ptrdiff_t n_items, ptrdiff_t n_words,
                            const double *table, const double *from, ptrdiff_t from_stride,
                            double *scores) {
    for (ptrdiff_t i = 0; i < n_items; i++, words += n_words, scores += DPMIX_LANES) {
        vec sum[VECTORS];
        EACH_VECTOR sum[v] = vload(from + i * from_stride + v * WIDTH);
#pragma GCC unroll 8
        for (ptrdiff_t w = 0; w < n_words; w++) EACH_VECTOR
            sum[v] += vload(table + (size_t)words[w] * DPMIX_LANES + v * WIDTH);
        EACH_VECTOR vstore(scores + v * WIDTH, sum[v]);
    }
}

/* Adds each sequence's shares to the rows that its words name. */
static void count_words(const uint16_t *words, ptrdiff_t n_items, ptrdiff_t n_words,
                        const double *shares, double *table) {
    for (ptrdiff_t i = 0; i < n_items; i++, words += n_words, shares += DPMIX_LANES) {
        vec share[VECTORS];
        EACH_VECTOR share[v] = vload(shares + v * WIDTH);
#pragma GCC unroll 8
        for (ptrdiff_t w = 0; w < n_words; w++) {
            double *row = table + (size_t)words[w] * DPMIX_LANES;
            EACH_VECTOR vstore(row + v * WIDTH, vload(row + v * WIDTH) + share[v]);
        }
    }
}

#define BATCH 32 /* sequences a pass: short passes overlap, where one long chain would stall */
#define EACH_ROW \
    for (ptrdiff_t at = i * DPMIX_LANES; at < n_panels * stride; at += stride) EACH_VECTOR
#define ROW (scores + at + v * WIDTH)

/* Turns scores into each family's share of each sequence, and returns the log likelihood. The
 * panels lie `stride` apart. */
static double share_out(double *scores, ptrdiff_t n_items, ptrdiff_t n_panels, ptrdiff_t stride) {
    vec loglik = vset(0);
    for (ptrdiff_t first = 0; first < n_items; first += BATCH, scores += BATCH * DPMIX_LANES) {
        ptrdiff_t n = n_items - first < BATCH ? n_items - first : BATCH;
        double largest[BATCH], totals[BATCH];
        for (ptrdiff_t i = n; i < BATCH; i++) largest[i] = 0, totals[i] = 1;
        for (ptrdiff_t i = 0; i < n; i++) {
            vec top = vset(-INFINITY);
            EACH_ROW top = vmax(top, vload(ROW));
            largest[i] = vlargest(top);
        }
        for (ptrdiff_t i = 0; i < n; i++)
            EACH_ROW vstore(ROW, vexp(vload(ROW) - largest[i]));
        for (ptrdiff_t i = 0; i < n; i++) {
            vec total = vset(0);
            EACH_ROW total += vload(ROW);
            totals[i] = vsum(total);
        }
        for (ptrdiff_t i = 0; i < BATCH; i += WIDTH) {
            loglik += vload(largest + i) + vlog(vload(totals + i));
            vstore(totals + i, 1.0 / vload(totals + i));
        }
        for (ptrdiff_t i = 0; i < n; i++)
            EACH_ROW vstore(ROW, vload(ROW) * totals[i]);
    }
    return vsum(loglik);
}

#undef VECTORS
#undef EACH_VECTOR
#undef BATCH
#undef EACH_ROW
#undef ROW
