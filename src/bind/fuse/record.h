/* What each of Striate's functions does when one of its arguments is a stand-in. */
#ifndef ST_BIND_FUSE_RECORD_H
#define ST_BIND_FUSE_RECORD_H

#include "bind/fuse/tracer.h"

/* Runs any function while a trace is current. */
int st_record_call(st_call *call, const st_function *function);

/* A recorder adds the running call to the graph, and pushes its results' stand-ins. */
typedef int st_recorder(st_call *call, const st_function *function);

st_recorder st_record_math, st_record_reduction, st_record_scan, st_record_softmax, st_record_cast,
    st_record_tensor, st_record_filled, st_record_view, st_record_pad, st_record_roll,
    st_record_join, st_record_lookup, st_record_template;

#endif
