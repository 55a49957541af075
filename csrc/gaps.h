/* The exact likelihood of items with gaps. A gap panel holds DPMIX_LANES components, one a lane:
 * the GAP_ fields, then for n = 0..R the pair (u, log term) of a time with n values, then Θ. */

#define FIELD(name) vload(lanes + (name) * DPMIX_LANES)
#define TOGETHER 4 /* items scored at once */
#define AHEAD 8    /* items fetched before their turn */
#define RUN 32      /* items weighed stage by stage */

/* Fills in all that follows from the three variances. */
static void derive_gap_panel(double *panel, ptrdiff_t n_replicates) {
    for (double *lanes = panel; lanes < panel + DPMIX_LANES; lanes += WIDTH) {
        vec residual = FIELD(GAP_RESIDUAL), log_residual = vlog(residual);
        vstore(lanes + GAP_PRECISION * DPMIX_LANES, 1.0 / residual);
        for (ptrdiff_t n = 1; n <= n_replicates; n++) {
            vec variance = vfma(vset((double)n), FIELD(GAP_TIME), residual);
            double *pair = lanes + (GAP_PAIRS + 2 * n) * DPMIX_LANES;
            vstore(pair, (double)n / variance);
            vstore(pair + DPMIX_LANES, vlog(variance) + (n - 1.0) * log_residual + n * LOG_2PI);
        }
    }
}

/* -2 log density = log g + rest. Each of `count` items gets both: the caller may multiply several
 * g before it takes a logarithm. Several items at once share the loads of Θ and hide latency. */
INLINE void gappy_terms(const dpmix_gaps *gaps, const ptrdiff_t *items, const int count,
                        const double *lanes, vec *g, vec *rest) {
    const ptrdiff_t n_replicates = gaps->n_replicates;
    const double *pairs = lanes + GAP_PAIRS * DPMIX_LANES;
    const double *curve = pairs + 2 * (n_replicates + 1) * DPMIX_LANES;
    const double *means[TOGETHER], *tallies[TOGETHER];
    const int32_t *counts[TOGETHER];
    vec weight[TOGETHER], pull[TOGETHER], sum[TOGETHER];
    for (int i = 0; i < count; i++) {
        means[i] = gaps->means + items[i] * gaps->stride;
        counts[i] = gaps->counts + items[i] * gaps->stride;
        tallies[i] = gaps->tallies + items[i] * (n_replicates + 1);
        weight[i] = pull[i] = vset(0);
        sum[i] = vfma(FIELD(GAP_PRECISION), vset(tallies[i][0]), vset((gaps->has_level - 1) * LOG_2PI));
    }
    for (ptrdiff_t n = 1; n <= n_replicates; n++)
        for (int i = 0; i < count; i++) {
            weight[i] = vfma(vset(tallies[i][n]), FIELD(GAP_PAIRS + 2 * n), weight[i]);
            sum[i] = vfma(vset(tallies[i][n]), FIELD(GAP_PAIRS + 2 * n + 1), sum[i]);
        }
    for (ptrdiff_t j = 0; j < gaps->n_times; j++)
        for (int i = 0; i < count; i++) {
            vec d = means[i][j] - vload(curve + j * DPMIX_LANES);
            vec weighted = d * vload(pairs + (ptrdiff_t)counts[i][j] * 2 * DPMIX_LANES);
            pull[i] += weighted;
            sum[i] = vfma(weighted, d, sum[i]);
        }
    for (int i = 0; i < count; i++) {
        g[i] = vfma(FIELD(GAP_ITEM), weight[i], vset(gaps->has_level));
        rest[i] = sum[i] - FIELD(GAP_ITEM) * pull[i] * pull[i] / g[i];
    }
}

INLINE void score_together(const dpmix_gaps *gaps, ptrdiff_t first, const int count,
                           const double *lanes, ptrdiff_t used, double *scores, ptrdiff_t stride) {
    ptrdiff_t items[TOGETHER];
    vec g[TOGETHER], rest[TOGETHER];
    double densities[TOGETHER][WIDTH];
    for (int i = 0; i < count; i++) items[i] = first + i;
    gappy_terms(gaps, items, count, lanes, g, rest);
    for (int i = 0; i < count; i++) vstore(densities[i], -0.5 * (vlog(g[i]) + rest[i]));
    for (ptrdiff_t lane = 0; lane < used; lane++)
        for (int i = 0; i < count; i++) scores[lane * stride + i] = densities[i][lane];
}

/* scores[k * stride + i]: the log density of item first + i under component k. */
static void score_gappy(const dpmix_gaps *gaps, ptrdiff_t first, ptrdiff_t n_items,
                        const double *panels, ptrdiff_t n_components, double *scores,
                        ptrdiff_t stride) {
    for (ptrdiff_t k = 0; k < n_components; k += WIDTH, scores += WIDTH * stride) {
        const double *lanes = panels + k % DPMIX_LANES + (k - k % DPMIX_LANES) * gaps->n_fields;
        ptrdiff_t i = 0, used = n_components - k < WIDTH ? n_components - k : WIDTH;
        for (; i + TOGETHER <= n_items; i += TOGETHER)
            score_together(gaps, first + i, TOGETHER, lanes, used, scores + i, stride);
        for (; i < n_items; i++) score_together(gaps, first + i, 1, lanes, used, scores + i, stride);
    }
}

/* A component's members lie scattered, so the processor cannot guess which comes next. */
INLINE void fetch_item(const dpmix_gaps *gaps, ptrdiff_t item) {
    item -= gaps->first;
    for (ptrdiff_t j = 0; j < gaps->stride; j += DPMIX_LANES) {
        PREFETCH(gaps->means + item * gaps->stride + j);
        PREFETCH(gaps->counts + item * gaps->stride + j);
    }
    PREFETCH(gaps->tallies + item * (gaps->n_replicates + 1));
}

INLINE vec sum_together(const dpmix_gaps *gaps, const int32_t *listed, const int count,
                        const double *lanes) {
    ptrdiff_t items[TOGETHER];
    vec g[TOGETHER], rest[TOGETHER];
    for (int i = 0; i < count; i++) items[i] = listed[i] - gaps->first;
    gappy_terms(gaps, items, count, lanes, g, rest);
    for (int i = 1; i < count; i++) g[0] *= g[i], rest[0] += rest[i];
    return -0.5 * (vlog(g[0]) + rest[0]);
}

/* The listed items' summed log density under each lane of one panel. */
static void sum_gappy(const dpmix_gaps *gaps, const int32_t *items, ptrdiff_t n_items,
                      const double *panel, double *sums) {
    for (ptrdiff_t lane = 0; lane < DPMIX_LANES; lane += WIDTH) {
        vec sum = vset(0);
        ptrdiff_t i = 0;
        for (; i + TOGETHER <= n_items; i += TOGETHER) {
            for (ptrdiff_t next = i + AHEAD; next < i + AHEAD + TOGETHER && next < n_items; next++)
                fetch_item(gaps, items[next]);
            sum += sum_together(gaps, items + i, TOGETHER, panel + lane);
        }
        for (; i < n_items; i++) sum += sum_together(gaps, items + i, 1, panel + lane);
        vstore(sums + lane, sum);
    }
}

/* What the listed items say about Θ. Each has the precision P = diag(u) - v vᵀ: this adds u to
 * `diagonal` and P ȳ to `linear`, and writes v as a row of `factors`. */
static void weigh_gappy(const dpmix_gaps *gaps, const int32_t *items, ptrdiff_t n_items,
                        const double *variances, double *diagonal, double *linear,
                        double *factors) {
    const ptrdiff_t stride = gaps->stride;
    for (ptrdiff_t first = 0; first < n_items; first += RUN, factors += RUN * stride) {
        const ptrdiff_t n = n_items - first < RUN ? n_items - first : RUN;
        const double *means[RUN];
        double weights[RUN] = {0}, levels[RUN] = {0}, roots[RUN];
        for (ptrdiff_t i = 0; i < n; i++) {
            if (first + i + AHEAD < n_items) fetch_item(gaps, items[first + i + AHEAD]);
            const int32_t *counts = gaps->counts + (items[first + i] - gaps->first) * stride;
            means[i] = gaps->means + (items[first + i] - gaps->first) * stride;
            vec weight = vset(0), pull = vset(0);
            for (ptrdiff_t j = 0; j < stride; j += WIDTH) {
                vec seen = vload_int32(counts + j);
                vec u = seen / vfma(seen, vset(variances[1]), vset(variances[2]));
                vstore(factors + i * stride + j, u);
                weight += u;
                pull = vfma(u, vload(means[i] + j), pull);
            }
            weights[i] = vsum(weight), levels[i] = vsum(pull);
        }
        for (ptrdiff_t i = 0; i < n; i += WIDTH) {
            vec share = variances[0] / (gaps->has_level + variances[0] * vload(weights + i));
            vstore(levels + i, share * vload(levels + i));
            vstore(roots + i, vsqrt(share));
        }
        for (ptrdiff_t j = 0; j < stride; j += WIDTH) {
            vec total = vload(diagonal + j), pull = vload(linear + j);
            for (ptrdiff_t i = 0; i < n; i++) {
                vec u = vload(factors + i * stride + j);
                total += u;
                pull = vfma(u, vload(means[i] + j) - levels[i], pull);
                vstore(factors + i * stride + j, u * roots[i]);
            }
            vstore(diagonal + j, total), vstore(linear + j, pull);
        }
    }
}

/* The Cholesky factor U in place of the upper triangle, and U⁻ᵀh in place of h, for matrices so
 * small that LAPACK's calls cost more than their work. Left of the diagonal, a row's vector must
 * hold finite numbers. Returns 0 if a pivot is not positive. */
static int factor_small(double *matrix, ptrdiff_t n, ptrdiff_t stride, double *h) {
    double whitened[DPMIX_SMALL_MATRIX];
    for (ptrdiff_t j = 0; j < n; j++) {
        double *pivot = matrix + j * stride;
        if (!(pivot[j] > 0)) return 0;
        double inverse = 1 / pivot[j], scale = sqrt(inverse), pull = h[j] * inverse;
        whitened[j] = h[j] * scale;
        for (ptrdiff_t i = j + 1; i < n; i++) {
            vec share = vset(-pivot[i] * inverse);
            double *row = matrix + i * stride;
            for (ptrdiff_t c = i & -WIDTH; c < n; c += WIDTH)
                vstore(row + c, vfma(share, vload(pivot + c), vload(row + c)));
        }
        for (ptrdiff_t c = j & -WIDTH; c < n; c += WIDTH) {
            vstore(h + c, vfma(vset(-pull), vload(pivot + c), vload(h + c)));
            vstore(pivot + c, vload(pivot + c) * scale);
        }
    }
    memset(h, 0, stride * sizeof(double));
    memcpy(h, whitened, n * sizeof(double));
    return 1;
}

#undef AHEAD
#undef RUN
#undef TOGETHER
#undef FIELD
