/* Recursive filters and peaks on the CPU. */
#ifndef ST_CPU_SIGNAL_SIGNAL_H
#define ST_CPU_SIGNAL_SIGNAL_H

#include "backend/backend.h"
#include "backend/cpu/runtime/arch.h"
#include "backend/signal_job.h"

/* A filter and its state. No kernel fuses a multiplication with an addition, so all architectures
   give the same bits. */
typedef struct {
  int64_t sections, order;
  /* Each section has its numerator and then its denominator, of order + 1 terms each. Both have
     been divided by the first term of the denominator. */
  const double *coefficients;
  double *state; /* sections × order × lanes, aligned for packets */
} st_filter;

/* `feed_forward` works on at most this many samples at once. */
enum { ST_FILTER_MARGIN = 8 * ST_MAX_PACKET_BYTES / 8 };

typedef struct {
  int64_t lanes;
  /* Filters `length` packets in place. Each lane is a line of its own. The order is at least 1. */
  void (*feed_back)(const st_filter *filter, double *samples, int64_t length);
  /* Adds the full convolution of one line with one section's numerator to the `length + order`
     sums in `state`, which has a margin after them. The samples have a margin of zeros on either
     side. */
  void (*feed_forward)(const st_filter *filter, const double *samples, int64_t length);
} st_filter_kernels;

ST_DECLARE_PER_ARCH(st_filter_kernels, st_filters);

st_status st_cpu_iir_filter(st_engine *engine, const st_iir_job *job);
st_status st_cpu_find_peaks(st_engine *engine, st_peaks_job *job);

#endif
