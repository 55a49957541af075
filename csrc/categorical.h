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
