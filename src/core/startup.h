/* Opening and closing an engine, with its memory account and its threads. */
#ifndef ST_CORE_STARTUP_H
#define ST_CORE_STARTUP_H

#include "core/engine.h"

/* Prepares an engine, and starts no thread. After a failure, the engine holds only its error. */
st_status st_engine_open(st_engine *engine, const st_policy *policy);

/* Joins the engine's threads. Storage that is still referenced stays valid. */
void st_engine_close(st_engine *engine);

#endif
