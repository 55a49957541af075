/* One vocabulary of vector operations over WIDTH doubles: 8 (AVX-512), 4 (AVX2), 2 (any CPU
 * under GCC or Clang) or 1 (any compiler). `vec` also takes + - * / directly. */
#ifndef DPMIX_SIMD_H
#define DPMIX_SIMD_H

#if WIDTH > 1
typedef double vec __attribute__((vector_size(8 * WIDTH)));
typedef uint64_t vbits __attribute__((vector_size(8 * WIDTH)));
#define INLINE static inline __attribute__((always_inline))
#define LESS(a, b) ((vbits)((a) < (b)))
#else
typedef double vec;
typedef uint64_t vbits;
#define INLINE static __inline
#define LESS(a, b) ((vbits)0 - ((a) < (b)))
#endif

INLINE vec vload(const double *from) { vec x; memcpy(&x, from, sizeof x); return x; }
INLINE void vstore(double *to, vec x) { memcpy(to, &x, sizeof x); }
INLINE vbits to_bits(vec x) { vbits b; memcpy(&b, &x, sizeof b); return b; }
INLINE vec from_bits(vbits b) { vec x; memcpy(&x, &b, sizeof x); return x; }
INLINE vec vset(double x) { vec zero = {0}; return x - zero; }

/* `x` where a < b, and 0 elsewhere. */
INLINE vec vif_less(vec a, vec b, vec x) { return from_bits(LESS(a, b) & to_bits(x)); }

#if WIDTH == 8
INLINE vec vfma(vec a, vec b, vec c) { return _mm512_fmadd_pd(a, b, c); }
INLINE vec vmax(vec a, vec b) { return _mm512_max_pd(a, b); }
INLINE vec vcount_less(vec count, vec a, vec b) {
    return _mm512_mask_add_pd(count, _mm512_cmp_pd_mask(a, b, _CMP_LT_OQ), count, vset(1));
}
INLINE double vsum(vec x) { return _mm512_reduce_add_pd(x); }
INLINE double vlargest(vec x) { return _mm512_reduce_max_pd(x); }
INLINE double vproduct(vec x) { return _mm512_reduce_mul_pd(x); }
#else
#if WIDTH == 4
INLINE vec vfma(vec a, vec b, vec c) { return _mm256_fmadd_pd(a, b, c); }
INLINE vec vmax(vec a, vec b) { return _mm256_max_pd(a, b); }
#else
INLINE vec vfma(vec a, vec b, vec c) { return a * b + c; }
INLINE vec vmax(vec a, vec b) {
    return from_bits((LESS(b, a) & to_bits(a)) | (~LESS(b, a) & to_bits(b)));
}
#endif
#define REDUCTION(name, combined)                  \
    INLINE double name(vec x) {                    \
        double lanes[WIDTH], a, b;                 \
        vstore(lanes, x);                          \
        for (int n = WIDTH / 2; n > 0; n /= 2)     \
            for (int i = 0; i < n; i++) {          \
                a = lanes[i], b = lanes[i + n];    \
                lanes[i] = combined;               \
            }                                      \
        return lanes[0];                           \
    }
REDUCTION(vsum, a + b)
REDUCTION(vlargest, a > b ? a : b)
REDUCTION(vproduct, a * b)
INLINE vec vcount_less(vec count, vec a, vec b) { return count + vif_less(a, b, vset(1)); }
#endif

INLINE vec vload_int32(const int32_t *from) {
#if WIDTH == 8
    return _mm512_cvtepi32_pd(_mm256_loadu_si256((const __m256i *)from));
#elif WIDTH == 4
    return _mm256_cvtepi32_pd(_mm_loadu_si128((const __m128i *)from));
#else
    double lanes[WIDTH];
    for (int i = 0; i < WIDTH; i++) lanes[i] = from[i];
    return vload(lanes);
#endif
}

INLINE vec vsqrt(vec x) {
    double lanes[WIDTH];
    vstore(lanes, x);
    for (int i = 0; i < WIDTH; i++) lanes[i] = sqrt(lanes[i]);
    return vload(lanes);
}

#define LOG2_E 1.4426950408889634
#define LN2_HIGH 6.93147180369123816490e-01
#define LN2_LOW 1.90821492927058770002e-10
#define ROUNDER 6755399441055744.0 /* 1.5 * 2^52: adding it leaves an integer in the low bits */

/* exp(x) to two units in the last place, for x <= 700. Below -700 it gives 0, not a slow
 * subnormal. */
INLINE vec vexp(vec x) {
    vec lowest = vset(-700.0), held = vmax(x, lowest);
    vec shifted = vfma(held, vset(LOG2_E), vset(ROUNDER)), k = shifted - ROUNDER;
    vec r = vfma(k, vset(-LN2_LOW), vfma(k, vset(-LN2_HIGH), held)), r2 = r * r;
    vec even = vfma(vset(1.0 / 479001600), r2, vset(1.0 / 3628800));
    vec odd = vfma(vset(1.0 / 39916800), r2, vset(1.0 / 362880));
    even = vfma(even, r2, vset(1.0 / 40320));
    odd = vfma(odd, r2, vset(1.0 / 5040));
    even = vfma(even, r2, vset(1.0 / 720));
    odd = vfma(odd, r2, vset(1.0 / 120));
    even = vfma(even, r2, vset(1.0 / 24));
    odd = vfma(odd, r2, vset(1.0 / 6));
    even = vfma(even, r2, vset(0.5));
    vec series = vfma(vfma(odd, r, even), r2, r) + 1.0;
    return vif_less(lowest, x, from_bits(to_bits(series) + (to_bits(shifted) << 52)));
}

/* 2^t within a factor of 1 ± 7.6e-5 (a minimax cubic), for t < 1; about 1e-30 below -100. */
INLINE vec vexp2_rough(vec t) {
    t = vmax(t, vset(-100.0));
#if WIDTH == 8
    vec f = _mm512_reduce_pd(t, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
#else
    vec shifted = (t - 0.5) + ROUNDER, f = t - (shifted - ROUNDER);
#endif
    vec series = vfma(vset(0.07802453), f, vset(0.226067146));
    series = vfma(vfma(series, f, vset(0.695833543)), f, vset(0.999925219));
#if WIDTH == 8
    return _mm512_scalef_pd(series, t);
#else
    return from_bits(to_bits(series) + (to_bits(shifted) << 52));
#endif
}

/* log(x) for a positive normal x, by the series of 2 atanh on a mantissa in [√½, √2). */
INLINE vec vlog(vec x) {
    vbits moved = to_bits(x) + (0x3ff0000000000000u - 0x3fe6a09e667f3bcdu);
    vec k = from_bits((moved >> 52) | 0x4330000000000000u) - (4503599627370496.0 + 1023.0);
    vec mantissa = from_bits((moved & 0x000fffffffffffffu) + 0x3fe6a09e667f3bcdu);
    vec s = (mantissa - 1.0) / (mantissa + 1.0), s2 = s * s, series = vset(2.0 / 19);
    for (int power = 17; power > 0; power -= 2) series = vfma(series, s2, vset(2.0 / power));
    return vfma(k, vset(LN2_HIGH), vfma(k, vset(LN2_LOW), s * series));
}

#endif
