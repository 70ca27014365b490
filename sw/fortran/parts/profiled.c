/* The PMPI_ names. */

#define FORTRAN(name) p##name
#define C(name) P##name
#include "own_names.h"
