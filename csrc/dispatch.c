#include "routines.h"

extern const dpmix_routines dpmix_baseline, dpmix_avx2, dpmix_avx512;

const dpmix_routines *dpmix_choose_routines(const char *widest) {
#ifdef DPMIX_X86
    if (widest && !strcmp(widest, "baseline")) return &dpmix_baseline;
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return &dpmix_baseline;
    if (widest && !strcmp(widest, "avx2")) return &dpmix_avx2;
    if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512dq"))
        return &dpmix_avx2;
    return &dpmix_avx512;
#else
    (void)widest;
    return &dpmix_baseline;
#endif
}
