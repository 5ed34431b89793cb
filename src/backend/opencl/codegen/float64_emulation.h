/* What an expression may do with float64 on a device without fp64: widen to it, and compare it.
   Comparing an integer with a float needs both, though its result is only a bool. */
#ifndef ST_OPENCL_CODEGEN_FLOAT64_EMULATION_H
#define ST_OPENCL_CODEGEN_FLOAT64_EMULATION_H

#include <stdio.h>

#include "expr/program.h"

/* Whether kernels/common/binary64.cl stands in for the device in this node. */
bool st_is_emulated(const st_device *device, const st_program *program, const st_node *node);

/* Writes the value of such a node, whose operands are variables as in writer.c. */
void st_write_emulated(FILE *text, const st_program *program, const st_node *node);

#endif
