#include "core/startup.h"

#include <stdlib.h>

#include "core/memory.h"
#include "core/parallel.h"
#include "platform/limits.h"

static st_status choose_threads(st_engine *engine) {
  const char *text = getenv("STRIATE_THREADS");
  if (!text || !*text) return st_set_threads(engine, st_min(st_processors(), ST_MAX_THREADS));
  char *end;
  long long count = strtoll(text, &end, 10);
  if (*end == '\0' && st_set_threads(engine, count) == ST_OK) return ST_OK;
  return st_refuse(engine, "STRIATE_THREADS must be from 1 to %d, got '%s'", ST_MAX_THREADS, text);
}

st_status st_engine_open(st_engine *engine, const st_policy *policy) {
  *engine = (st_engine){.policy = *policy, .arch = ST_ARCH_PLAIN};
  ST_TRY(choose_threads(engine));
  engine->memory = st_memory_open(st_physical_memory(), policy->memory_cap);
  return engine->memory ? ST_OK : st_fail(engine, ST_NO_MEMORY, "not enough memory");
}

void st_engine_close(st_engine *engine) {
  st_pool_close(engine);
  if (engine->memory) st_memory_close(engine->memory);
  engine->memory = NULL;
}
