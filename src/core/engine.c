#include "core/engine.h"

#include <stdarg.h>
#include <stdio.h>

void st_explain(st_engine *engine, const char *format, ...) {
  /* The message is written to a copy first, so that the arguments may quote the previous one. */
  char reason[sizeof engine->error];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(reason, sizeof reason, format, arguments);
  va_end(arguments);
  snprintf(engine->error, sizeof engine->error, "%s", reason);
}

st_status st_poll(st_engine *engine) {
  const st_policy *policy = &engine->policy;
  if (!policy->interrupt || !policy->interrupt(policy->interrupt_data)) return ST_OK;
  return st_fail(engine, ST_INTERRUPTED, "interrupted by the host");
}
