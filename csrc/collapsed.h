/* Θ integrated out. In its prior's eigenbasis, with variances s, n items of precision
 * p I - q e eᵀ leave Θ the covariance diag(D) + γ De (De)ᵀ, where D = s / (1 + n p s). */

static void shrink(const double *spectrum, const double *level, const double *total, double np,
                   ptrdiff_t n, double *diagonal, dpmix_shrunk *out) {
    vec tdt = vset(0), edt = vset(0), ede = vset(0), kept = vset(0), product = vset(1);
    double log_determinant = 0;
    for (ptrdiff_t j = 0; j < n; j += WIDTH) {
        vec s = vload(spectrum + j), e = vload(level + j), t = vload(total + j);
        vec growth = vfma(vset(np), s, vset(1)), share = 1.0 / growth, d = s * share;
        vstore(diagonal + j, d);
        tdt = vfma(d * t, t, tdt);
        edt = vfma(d * t, e, edt);
        ede = vfma(d * e, e, ede);
        kept = vfma(share * e, e, kept);
        product *= growth;
        if (j / WIDTH % 8 == 7) { /* before it can overflow */
            log_determinant += vsum(vlog(product));
            product = vset(1);
        }
    }
    out->tdt = vsum(tdt), out->edt = vsum(edt), out->ede = vsum(ede), out->kept = vsum(kept);
    double whole = vproduct(product);
    if (whole < 1e300) {
        out->growth = whole;
    } else {
        out->growth = 1;
        log_determinant += vsum(vlog(product));
    }
    out->log_growth = log_determinant;
}

/* mean = D (p t + along e) + √D z */
static void place_mean(double *mean, const double *diagonal, double p,
                       const double *total, double along, const double *level,
                       const double *normals, ptrdiff_t n) {
    for (ptrdiff_t j = 0; j < n; j += WIDTH) {
        vec d = vload(diagonal + j), pulled = p * vload(total + j) + along * vload(level + j);
        vstore(mean + j, vfma(vsqrt(d), vload(normals + j), d * pulled));
    }
}

/* Writes a component's D and 2 D t into its lane of a predictive panel. */
static void set_predictive_lane(double *lane, const double *diagonal, const double *total,
                                ptrdiff_t n_times) {
    lane += PREDICTIVE_CURVE * DPMIX_LANES;
    for (ptrdiff_t j = 0; j < n_times; j++, lane += 2 * DPMIX_LANES) {
        lane[0] = diagonal[j];
        lane[DPMIX_LANES] = 2 * diagonal[j] * total[j];
    }
}

/* log(size x predictive density) of one feature row under each of n components. */
static void predict(const double *panels, ptrdiff_t n, ptrdiff_t n_times, const double *row,
                    const double *level, double *scores) {
    const double *x = row + ROW_CURVE;
    for (ptrdiff_t k = 0; k < n; k += WIDTH) {
        const double *lanes = panels + k % DPMIX_LANES +
                              (k - k % DPMIX_LANES) * (PREDICTIVE_CURVE + 2 * n_times);
#define FIELD(name) vload(lanes + (name) * DPMIX_LANES)
        vec tdt = FIELD(PREDICTIVE_TDT), edt = FIELD(PREDICTIVE_EDT);
        for (ptrdiff_t j = 0; j < n_times; j++) {
            vec d = FIELD(PREDICTIVE_CURVE + 2 * j), xj = vset(x[j]);
            vec dx = d * xj;
            tdt = vfma(dx + FIELD(PREDICTIVE_CURVE + 2 * j + 1), xj, tdt);
            edt = vfma(dx, vset(level[j]), edt);
        }
        vec p = FIELD(PREDICTIVE_P), r = FIELD(PREDICTIVE_R), ede = FIELD(PREDICTIVE_EDE);
        vec ql = (p - r) * (FIELD(PREDICTIVE_LEVEL) + row[ROW_LEVEL]), along = p * edt - ql * ede;
        vec explained = p * (p * tdt - ql * edt) + along * (FIELD(PREDICTIVE_GAMMA) * along - ql);
        vec spent = FIELD(PREDICTIVE_RESIDUAL) * row[ROW_WITHIN] + p * row[ROW_SHAPE] +
                    r * row[ROW_LEVEL2];
        vstore(scores + k, FIELD(PREDICTIVE_CONSTANT) + 0.5 * (explained - spent));
#undef FIELD
    }
}
