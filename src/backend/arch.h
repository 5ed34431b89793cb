/* The packet architectures of the host's processor, and the choice between them at run time. */
#ifndef ST_BACKEND_ARCH_H
#define ST_BACKEND_ARCH_H

#include "core/dtype.h"
#include "core/engine.h"

const char *st_arch_name(st_arch arch);
bool st_arch_runs(st_arch arch);
st_arch st_arch_best(void);

/* Finds an architecture by name, whether or not this processor runs it. */
st_status st_arch_named(st_engine *engine, const char *name, st_arch *arch);

st_status st_arch_select(st_engine *engine, const char *name);

/* Selects the architecture that the variable STRIATE_ARCH names, or else the best. */
st_status st_arch_select_default(st_engine *engine);

int64_t st_arch_alignment(st_arch arch);

#endif
