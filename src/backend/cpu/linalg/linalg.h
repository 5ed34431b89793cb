/* Linear algebra on batches of matrices. */
#ifndef ST_CPU_LINALG_LINALG_H
#define ST_CPU_LINALG_LINALG_H

#include "backend/backend.h"

st_status st_cpu_linalg(st_engine *engine, st_linalg_job *job);

#endif
