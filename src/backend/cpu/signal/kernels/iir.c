/* Filters in the transposed direct form II. Each sample waits for the one before it, so the sums
   add the term that depends on the latest output last. */
#include "backend/cpu/packet/packet.h"
#include "backend/cpu/signal/signal.h"

enum { LANES = ST_PACKET_BYTES ? ST_PACKET_BYTES / 8 : 1 };
typedef double packet __attribute__((vector_size(LANES * 8), may_alias, aligned(8)));

enum { B0, B1, B2, A0, A1, A2, BIQUAD_TERMS };
enum { MOST_BIQUADS = 4 };

/* Runs `count` biquads in one pass, in which each one's wait is filled by the work of the others.
 */
ST_INLINE void run_biquads(const double *restrict coefficients, packet *state, int count,
                           packet *restrict samples, int64_t length) {
  packet delays[MOST_BIQUADS][2];
  memcpy(delays, state, (size_t)count * sizeof delays[0]);
  for (int64_t time = 0; time < length; time++) {
    packet x = samples[time];
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++) {
      const double *terms = coefficients + i * BIQUAD_TERMS;
      packet y = delays[i][0] + terms[B0] * x;
      delays[i][0] = delays[i][1] + terms[B1] * x - terms[A1] * y;
      delays[i][1] = terms[B2] * x - terms[A2] * y;
      x = y;
    }
    samples[time] = x;
  }
  memcpy(state, delays, (size_t)count * sizeof delays[0]);
}

static void run_section(const double *restrict b, int64_t order, packet *restrict delays,
                        packet *restrict samples, int64_t length) {
  const double *a = b + order + 1;
  packet first = delays[0];
  for (int64_t time = 0; time < length; time++) {
    packet x = samples[time], y = first + b[0] * x;
    samples[time] = y;
    first = (order > 1 ? delays[1] + b[1] * x : b[1] * x) - a[1] * y;
    for (int64_t k = 2; k < order; k++) delays[k - 1] = delays[k] + b[k] * x - a[k] * y;
    delays[order - 1] = b[order] * x - a[order] * y;
  }
  delays[0] = first;
}

static void feed_back(const st_filter *filter, double *data, int64_t length) {
  const int64_t order = filter->order;
  packet *samples = (packet *)data;
  for (int64_t done = 0, count; done < filter->sections; done += count) {
    const double *terms = filter->coefficients + done * 2 * (order + 1);
    packet *state = (packet *)filter->state + done * order;
    count = order == 2 ? st_min(filter->sections - done, MOST_BIQUADS) : 1;
    if (order != 2)
      run_section(terms, order, state, samples, length);
    else if (count == 1)
      run_biquads(terms, state, 1, samples, length);
    else if (count == 2)
      run_biquads(terms, state, 2, samples, length);
    else if (count == 3)
      run_biquads(terms, state, 3, samples, length);
    else
      run_biquads(terms, state, MOST_BIQUADS, samples, length);
  }
}

/* Each sum takes its samples from the oldest on, so it does not matter where a stream is cut. */
static void feed_forward(const st_filter *filter, const double *samples, int64_t length) {
  enum { PACKETS = 8, WIDTH = PACKETS * LANES };
  for (int64_t first = 0; first < length + filter->order; first += WIDTH) {
    packet sums[PACKETS], *stored = (packet *)(filter->state + first);
#pragma GCC unroll 8
    for (int i = 0; i < PACKETS; i++) sums[i] = stored[i];
    int64_t least_lag = st_max(first - length + 1, 0);
    for (int64_t lag = st_min(first + WIDTH - 1, filter->order); lag >= least_lag; lag--) {
      const packet *delayed = (const packet *)(samples + first - lag);
#pragma GCC unroll 8
      for (int i = 0; i < PACKETS; i++) sums[i] += filter->coefficients[lag] * delayed[i];
    }
#pragma GCC unroll 8
    for (int i = 0; i < PACKETS; i++) stored[i] = sums[i];
  }
}

const st_filter_kernels ST_ARCH_NAME(st_filters) = {LANES, feed_back, feed_forward};
