/* Failures on request, and counts of what is held. */
#ifndef SPEC_FAULTS_FAULTS_H
#define SPEC_FAULTS_FAULTS_H

#include <stdbool.h>
#include <stddef.h>

typedef enum { FAULT_NONE, FAULT_LUA, FAULT_SYSTEM, FAULT_OPENCL, FAULT_INTERRUPT } fault_kind;

/* Makes `count` requests of one kind fail, from the `first` on, counting from 1. */
void plan_faults(fault_kind kind, long first, long count);

/* Counts a request, and tells whether it must fail. */
bool must_fail(fault_kind kind, const char *name);

/* The name of the first request that failed under the present plan, or NULL. */
const char *first_fault(void);

/* A lua_Alloc whose user data is a size_t: the bytes that it may still give out. */
void *allocate_for_lua(void *room, void *block, size_t old_bytes, size_t bytes);

/* What the library has taken and not given back. */
int blocks_held(void);
int opencl_objects_held(void);

#endif
