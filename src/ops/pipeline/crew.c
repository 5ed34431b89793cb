#include "ops/pipeline/crew.h"

#include <stdlib.h>

#include "core/memory.h"
#include "core/startup.h"
#include "expr/plan_cache.h"

static st_status add_engine(st_engine *engine, st_crew *crew) {
  st_engine *made = st_allocate(engine, sizeof *made);
  if (!made) return ST_NO_MEMORY;
  *made = (st_engine){.threads = 1, .memory = st_memory_open(INT64_MAX, 0)};
  if (!made->memory) {
    free(made);
    return st_fail(engine, ST_NO_MEMORY, "not enough memory");
  }
  crew->engines[crew->count++] = made;
  return ST_OK;
}

st_status st_crew_prepare(st_engine *engine, st_crew **crew, int count) {
  if (!*crew) {
    if (!(*crew = st_allocate(engine, sizeof **crew))) return ST_NO_MEMORY;
    (*crew)->count = 0;
  }
  while ((*crew)->count < count) ST_TRY(add_engine(engine, *crew));
  for (int i = 0; i < count; i++) (*crew)->engines[i]->arch = engine->arch;
  return ST_OK;
}

void st_crew_trim(st_crew *crew, int count) {
  enum { MOST_CACHED = 4 << 20 };
  for (int i = 0; i < count; i++) {
    st_engine *engine = crew->engines[i];
    if (st_memory_report(engine->memory).cached <= MOST_CACHED) continue;
    st_memory_set_limit(engine, 0);
    st_memory_set_limit(engine, INT64_MAX);
  }
}

void st_crew_close(st_crew **crew) {
  for (int i = 0; *crew && i < (*crew)->count; i++) {
    st_engine *engine = (*crew)->engines[i];
    st_plan_cache_close(engine);
    st_engine_close(engine);
    free(engine);
  }
  free(*crew);
  *crew = NULL;
}
