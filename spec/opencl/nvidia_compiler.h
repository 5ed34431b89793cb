/* NVIDIA's compiler of OpenCL C, which needs no card. It refuses some things that others allow. */
#ifndef SPEC_OPENCL_NVIDIA_COMPILER_H
#define SPEC_OPENCL_NVIDIA_COMPILER_H

#include <stdbool.h>

/* Compiles a program for an H100 with the libnvidia-nvvm at the path `library`. If that fails, it
   prints the reason and returns false. */
bool passes_nvidia_compiler(const char *library, const char *source, const char *options);

#endif
