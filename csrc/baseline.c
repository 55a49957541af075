#include "routines.h"

#ifdef __GNUC__
#define WIDTH 2
#else
#define WIDTH 1
#endif
#define TABLE dpmix_baseline
#define PATH_NAME "baseline"
#include "table.h"
