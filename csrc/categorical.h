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

/* Draws a row for each column by inverting its distribution at `uniforms`. Ruins the scores. */
static void draw_columns(double *scores, const double *log_weights, ptrdiff_t n_rows,
                         ptrdiff_t stride, ptrdiff_t n_columns, const double *uniforms,
                         int32_t *labels) {
    for (ptrdiff_t i = 0; i < n_columns; i += WIDTH) {
        double *column = scores + i, drawn[WIDTH];
        vec largest = vset(-INFINITY), total = vset(0), passed = vset(0);
        for (ptrdiff_t k = 0; k < n_rows; k++)
            largest = vmax(largest, vload(column + k * stride) + log_weights[k]);
        for (ptrdiff_t k = 0; k < n_rows; k++) {
            total += vexp(vload(column + k * stride) + log_weights[k] - largest);
            vstore(column + k * stride, total);
        }
        vec threshold = total * vload(uniforms + i);
        for (ptrdiff_t k = 0; k < n_rows - 1; k++)
            passed += vif_less(vload(column + k * stride), threshold, vset(1));
        vstore(drawn, passed);
        for (int lane = 0; lane < WIDTH; lane++) labels[i + lane] = (int32_t)drawn[lane];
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
