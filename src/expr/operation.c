#include "expr/operation.h"

#define FACTS(constant, name, arity, form, kernels, cost) \
  [constant] = {#name, arity, ST_FORM_##form, ST_KERNELS_##kernels, cost},

const st_operation_facts st_operations[ST_OP_SCALAR + 1] = {
    [ST_OP_COMPLEX] = {"complex", 2, ST_FORM_REAL, ST_KERNELS_FLOATS, 1},
    [ST_OP_REAL] = {"real", 1, ST_FORM_PLAIN, ST_KERNELS_NONE, 1},
    [ST_OP_IMAG] = {"imag", 1, ST_FORM_PLAIN, ST_KERNELS_NONE, 1},
    [ST_OP_CONJ] = {"conj", 1, ST_FORM_PLAIN, ST_KERNELS_NONE, 1},
    [ST_OP_ANGLE] = {"angle", 1, ST_FORM_REAL, ST_KERNELS_NONE, 32},
    [ST_OP_MODULUS] = {"modulus", 1, ST_FORM_PLAIN, ST_KERNELS_NONE, 16},
    [ST_OP_CAST] = {"astype", 1, ST_FORM_PLAIN, ST_KERNELS_ALL, 1},
    [ST_OP_INPUT] = {.name = "input"},
    [ST_OP_INDEX] = {.name = "index"},
    [ST_OP_SCALAR] = {.name = "scalar"},
    ST_OPERATIONS(FACTS)};
