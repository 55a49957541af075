/* From log scores to probabilities and labels. A block of scores has one row a component and
 * one column an item, so that the vectors run along the items. */

INLINE vec column_maxima(const double *scores, ptrdiff_t n_rows, ptrdiff_t stride) {
    vec largest = vload(scores);
    for (ptrdiff_t k = 1; k < n_rows; k++) largest = vmax(largest, vload(scores + k * stride));
    return largest;
}

/* Turns each column into probabilities, writes the log of its total, and returns the sum of
 * those logs. Padding columns must be finite, and do not count. */
static double normalise_columns(double *scores, ptrdiff_t n_rows, ptrdiff_t stride,
                                ptrdiff_t n_columns, double *log_totals) {
    double sum = 0;
    for (ptrdiff_t i = 0; i < n_columns; i += WIDTH) {
        double *column = scores + i;
        vec largest = column_maxima(column, n_rows, stride), total = vset(0);
        for (ptrdiff_t k = 0; k < n_rows; k++) {
            vec weight = vexp(vload(column + k * stride) - largest);
            vstore(column + k * stride, weight);
            total += weight;
        }
        vec share = 1.0 / total;
        for (ptrdiff_t k = 0; k < n_rows; k++)
            vstore(column + k * stride, vload(column + k * stride) * share);
        vstore(log_totals + i, largest + vlog(total));
    }
    for (ptrdiff_t i = 0; i < n_columns; i++) sum += log_totals[i];
    return sum;
}

#define ROUGH_ERROR 1.6e-4 /* twice that of vexp2_rough: once in a partial sum, once in the total */

/* For each lane, how many of its n cumulative weights lie below `threshold`. */
INLINE void count_below(const double *cumulative, ptrdiff_t n, vec threshold, int32_t *counts) {
    vec count = vset(0);
    double lanes[WIDTH];
    for (ptrdiff_t k = 0; k < n; k++)
        count = vcount_less(count, vload(cumulative + k * WIDTH), threshold);
    vstore(lanes, count);
    for (int lane = 0; lane < WIDTH; lane++) counts[lane] = (int32_t)lanes[lane];
}

/* Draws a row for each column, in proportion to exp(score + log weight), by inverting its
 * distribution at `uniforms`. Rough exponentials settle nearly every draw. Where their error could
 * change one, full ones are used, so the labels are those of full precision.
 * `cumulative` is room for n_rows vectors. */
static void draw_columns(const double *scores, const double *log_weights, ptrdiff_t n_rows,
                         ptrdiff_t stride, ptrdiff_t n_columns, const double *uniforms,
                         double *cumulative, int32_t *labels) {
    for (ptrdiff_t i = 0; i < n_columns; i += WIDTH) {
        vec largest = vset(-INFINITY), total = vset(0), uniform = vload(uniforms + i);
#define LOG_WEIGHT(k) (vload(scores + i + (k) * stride) + log_weights[k])
        for (ptrdiff_t k = 0; k < n_rows; k++) {
            vec log_weight = LOG_WEIGHT(k);
            vstore(cumulative + k * WIDTH, log_weight);
            largest = vmax(log_weight, largest);
        }
        for (ptrdiff_t k = 0; k < n_rows; k++) {
            total += vexp2_rough((vload(cumulative + k * WIDTH) - largest) * LOG2_E);
            vstore(cumulative + k * WIDTH, total);
        }
        count_below(cumulative, n_rows - 1, total * (uniform - ROUGH_ERROR), labels + i);
        double highest[WIDTH];
        int is_unsure = 0;
        vstore(highest, total * (uniform + ROUGH_ERROR));
        for (int lane = 0; lane < WIDTH; lane++)
            is_unsure |= cumulative[(ptrdiff_t)labels[i + lane] * WIDTH + lane] < highest[lane];
        if (is_unsure) {
            total = vset(0);
            for (ptrdiff_t k = 0; k < n_rows; k++) {
                total += vexp(LOG_WEIGHT(k) - largest);
                vstore(cumulative + k * WIDTH, total);
            }
            count_below(cumulative, n_rows - 1, total * uniform, labels + i);
        }
#undef LOG_WEIGHT
    }
}

/* Turns one item's n log scores into weights, the largest of them 1, and returns their sum. */
static double weigh_row(double *scores, ptrdiff_t n, double power) {
    for (ptrdiff_t k = n; k % WIDTH; k++) scores[k] = -INFINITY;
    vec largest = vload(scores), total = vset(0);
    for (ptrdiff_t k = WIDTH; k < n; k += WIDTH) largest = vmax(largest, vload(scores + k));
    largest = vset(vlargest(largest));
    for (ptrdiff_t k = 0; k < n; k += WIDTH) {
        vec weight = vexp((vload(scores + k) - largest) * power);
        vstore(scores + k, weight);
        total += weight;
    }
    return vsum(total);
}
