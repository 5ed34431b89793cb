/* The jobs of st.signal that array code cannot express. */
#ifndef ST_BACKEND_SIGNAL_JOB_H
#define ST_BACKEND_SIGNAL_JOB_H

#include "core/tensor.h"

/* Runs a cascade of sections, each in the transposed direct form II, along every line of a signal.
   No tensor is a chained view. The signal, the result and the state have the same batch axes, and
   each is float32 or float64. The result is the signal's own elements, or overlaps nothing. */
struct st_iir_job {
  /* These have a row for each section, and any real dtype. A short row counts as padded with zeros.
     No denominator starts with 0. */
  const st_tensor *numerators, *denominators;
  const st_tensor *signal, *result; /* batch × time */
  const st_tensor *state;           /* sections × batch × order, which is updated; or NULL */
};

/* Both ends count as inside. */
typedef struct {
  double low, high;
} st_interval;

/* Finds the local maxima of a dense vector of float32 or float64, and then drops those that fail
   each test in turn. */
struct st_peaks_job {
  const st_tensor *signal;
  st_interval height;
  int64_t distance; /* 1 keeps every peak */
  bool tests_prominence;
  st_interval prominence;
  const st_tensor *peaks; /* dense int64, with room for half of the signal and one more */
  int64_t count;          /* The primitive sets this, and that many indices, from 1. */
};

#endif
