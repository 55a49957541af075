/* The exact likelihood of items with gaps. A gap panel holds DPMIX_LANES components, one a lane:
 * the GAP_ fields, then for n = 0..R the pair (u, log term) of a time with n values, then Θ. */

#define FIELD(name) vload(lanes + (name) * DPMIX_LANES)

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

INLINE vec gappy_density(const dpmix_gaps *gaps, ptrdiff_t item, const double *lanes) {
    const ptrdiff_t n_replicates = gaps->n_replicates;
    const double *means = gaps->means + item * gaps->stride;
    const int32_t *counts = gaps->counts + item * gaps->stride;
    const double *tallies = gaps->tallies + item * (n_replicates + 1);
    const double *pairs = lanes + GAP_PAIRS * DPMIX_LANES;
    const double *curve = pairs + 2 * (n_replicates + 1) * DPMIX_LANES;
    vec weight = vset(0), pull = vset(0), squares = FIELD(GAP_PRECISION) * tallies[0];
    vec log_terms = vset((gaps->has_level - 1) * LOG_2PI);
    for (ptrdiff_t n = 1; n <= n_replicates; n++) {
        weight = vfma(vset(tallies[n]), FIELD(GAP_PAIRS + 2 * n), weight);
        log_terms = vfma(vset(tallies[n]), FIELD(GAP_PAIRS + 2 * n + 1), log_terms);
    }
    for (ptrdiff_t j = 0; j < gaps->n_times; j++) {
        vec d = means[j] - vload(curve + j * DPMIX_LANES);
        vec weighted = d * vload(pairs + (ptrdiff_t)counts[j] * 2 * DPMIX_LANES);
        pull += weighted;
        squares = vfma(weighted, d, squares);
    }
    vec g = vfma(FIELD(GAP_ITEM), weight, vset(gaps->has_level));
    return -0.5 * (log_terms + vlog(g) + squares - FIELD(GAP_ITEM) * pull * pull / g);
}

/* scores[k * stride + i]: the log density of item first + i under component k. */
static void score_gappy(const dpmix_gaps *gaps, ptrdiff_t first, ptrdiff_t n_items,
                        const double *panels, ptrdiff_t n_components, double *scores,
                        ptrdiff_t stride) {
    for (ptrdiff_t k = 0; k < n_components; k += WIDTH) {
        const double *lanes = panels + k % DPMIX_LANES + (k - k % DPMIX_LANES) * gaps->n_fields;
        ptrdiff_t used = n_components - k < WIDTH ? n_components - k : WIDTH;
        for (ptrdiff_t i = 0; i < n_items; i++) {
            double densities[WIDTH];
            vstore(densities, gappy_density(gaps, first + i, lanes));
            for (ptrdiff_t lane = 0; lane < used; lane++)
                scores[(k + lane) * stride + i] = densities[lane];
        }
    }
}

/* The listed items' summed log density under each lane of one panel. */
static void sum_gappy(const dpmix_gaps *gaps, const int32_t *items, ptrdiff_t n_items,
                      const double *panel, double *sums) {
    for (ptrdiff_t lane = 0; lane < DPMIX_LANES; lane += WIDTH) {
        vec sum = vset(0);
        for (ptrdiff_t i = 0; i < n_items; i++)
            sum += gappy_density(gaps, items[i] - gaps->first, panel + lane);
        vstore(sums + lane, sum);
    }
}

/* What the listed items say about Θ. Each has the precision P = diag(u) - v vᵀ: this adds u to
 * `diagonal` and P ȳ to `linear`, and writes v as a row of `factors`. */
static void weigh_gappy(const dpmix_gaps *gaps, const int32_t *items, ptrdiff_t n_items,
                        const double *variances, double *diagonal, double *linear,
                        double *factors) {
    const ptrdiff_t stride = gaps->stride;
    for (ptrdiff_t i = 0; i < n_items; i++, factors += stride) {
        const double *means = gaps->means + (items[i] - gaps->first) * stride;
        const int32_t *counts = gaps->counts + (items[i] - gaps->first) * stride;
        vec weight = vset(0), pull = vset(0);
        for (ptrdiff_t j = 0; j < stride; j += WIDTH) {
            double seen[WIDTH];
            for (int lane = 0; lane < WIDTH; lane++) seen[lane] = counts[j + lane];
            vec u = vload(seen) / vfma(vload(seen), vset(variances[1]), vset(variances[2]));
            vstore(factors + j, u);
            weight += u;
            pull = vfma(u, vload(means + j), pull);
        }
        double share = variances[0] / (gaps->has_level + variances[0] * vsum(weight));
        double level = share * vsum(pull), root = sqrt(share);
        for (ptrdiff_t j = 0; j < stride; j += WIDTH) {
            vec u = vload(factors + j);
            vstore(diagonal + j, vload(diagonal + j) + u);
            vstore(linear + j, vfma(u, vload(means + j) - level, vload(linear + j)));
            vstore(factors + j, u * root);
        }
    }
}

#undef FIELD
