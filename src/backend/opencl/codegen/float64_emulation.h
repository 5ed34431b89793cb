/* On a device without fp64, an expression may still convert to float64 and compare in it. Comparing
   an integer with a float needs both, although the result is only a bool. */
#ifndef ST_OPENCL_CODEGEN_FLOAT64_EMULATION_H
#define ST_OPENCL_CODEGEN_FLOAT64_EMULATION_H

#include <stdio.h>

#include "expr/program.h"

/* Returns true if this node is computed by kernels/common/binary64.cl, because the device
   cannot. */
bool st_is_emulated(const st_device *device, const st_program *program, const st_node *node);

/* Writes the OpenCL expression for such a node. Its operands are the variables v0, v1, ... that
   source_writer.c declares. */
void st_write_emulated(FILE *text, const st_program *program, const st_node *node);

#endif
