#include "routines.h"

#ifdef DPMIX_X86
#include <immintrin.h>
#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma"))), apply_to = function)
#else
#pragma GCC target("avx2,fma")
#endif

#define WIDTH 4
#define TABLE dpmix_avx2
#define PATH_NAME "avx2"
#include "table.h"

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
