/* Arithmetic on padded rows, and scans of the labels. */

static void add_row(double *to, const double *row, double times, ptrdiff_t n) {
    for (ptrdiff_t j = 0; j < n; j += WIDTH)
        vstore(to + j, vfma(vset(times), vload(row + j), vload(to + j)));
}

/* out = a x + b y. Returns out · x. */
static double combine_rows(double *out, double a, const double *x, double b, const double *y,
                           ptrdiff_t n) {
    vec sum = vset(0);
    for (ptrdiff_t j = 0; j < n; j += WIDTH) {
        vec combined = vfma(vset(a), vload(x + j), b * vload(y + j));
        sum = vfma(combined, vload(x + j), sum);
        vstore(out + j, combined);
    }
    return vsum(sum);
}

static double dot(const double *a, const double *b, ptrdiff_t n) {
    vec sum = vset(0);
    for (ptrdiff_t j = 0; j < n; j += WIDTH) sum = vfma(vload(a + j), vload(b + j), sum);
    return vsum(sum);
}

#define SCAN 32 /* labels tested at once: most runs of them hold nothing of interest */

/* Lists the places where a and b differ, and returns how many. */
static ptrdiff_t find_changes(const int32_t *a, const int32_t *b, ptrdiff_t n, int32_t *found) {
    ptrdiff_t count = 0;
    for (ptrdiff_t first = 0; first < n; first += SCAN) {
        ptrdiff_t last = first + SCAN < n ? first + SCAN : n;
        if (last - first == SCAN) {
            int32_t any = 0;
            for (int i = 0; i < SCAN; i++) any |= a[first + i] ^ b[first + i];
            if (!any) continue;
        }
        for (ptrdiff_t i = first; i < last; i++) {
            found[count] = (int32_t)i;
            count += a[i] != b[i];
        }
    }
    return count;
}
