/* Runs an evaluation for a script. Its plan is found before its results are made, so that a small
   result can live inside its userdata. */
#ifndef ST_BIND_RUNTIME_RESULTS_H
#define ST_BIND_RUNTIME_RESULTS_H

#include "bind/runtime/handle.h"
#include "ops/math/evaluate.h"

/* Runs the evaluation and raises its failure. It pushes a new tensor for each output if there are
   no outs, and nothing if there are: either all outputs have one or none has. */
void st_push_evaluation(st_call *call, st_evaluation *evaluation);

#endif
