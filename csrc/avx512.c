#include "routines.h"

#ifdef DPMIX_X86
#include <immintrin.h>
#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx512f,avx512dq,avx2,fma"))), apply_to = function)
#else
#pragma GCC target("avx512f,avx512dq,avx2,fma")
#endif

#define WIDTH 8
#define TABLE dpmix_avx512
#define PATH_NAME "avx512"
#include "table.h"

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
