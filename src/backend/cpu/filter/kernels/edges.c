/* The gradients of Canny's detector, and their peaks. For a picture of bytes, every step is exact.
 */
#include "backend/cpu/filter/kernels/blocks.h"

#define DTYPE float32
#define ELEMENT float
#define BITS 32
#define IS_FLOAT 1
#define TEMPLATE "backend/cpu/math/kernels/common_bodies.h"
#include "backend/cpu/packet/typed.h"

typedef packet_float32 packet;
typedef mask_float32 mask;
enum { WIDTH = sizeof(packet) / sizeof(float) };

ST_INLINE packet load(const float *from) {
  return load_float32((const char *)from);
}

ST_INLINE packet magnitude(packet x) {
  return (packet)((mask)x & INT32_MAX);
}

static void find_gradients(st_gradients to, const float *const *rows, const st_gradients *given,
                           int64_t count) {
  const float *above = rows[0], *middle = rows[1], *below = rows[2];
  const st_gradients rival = given ? *given : to;
  EACH_BLOCK(at, count, WIDTH) {
    const packet falling = load(below + at + 2) - load(above + at);
    const packet rising = load(above + at + 2) - load(below + at);
    packet down = falling - rising + 2 * (load(below + at + 1) - load(above + at + 1));
    packet across = falling + rising + 2 * (load(middle + at + 2) - load(middle + at));
    packet strength = magnitude(down) + magnitude(across);
    if (given) {
      const mask wins = strength > load(rival.strength + at);
      strength = select_float32(wins, strength, load(rival.strength + at));
      down = select_float32(wins, down, load(rival.down + at));
      across = select_float32(wins, across, load(rival.across + at));
    }
    store_float32((char *)(to.strength + at), strength);
    store_float32((char *)(to.down + at), down);
    store_float32((char *)(to.across + at), across);
  }
}

/* Of two equal neighbours in a row or a column, the first is the peak, as in OpenCV. */
ST_INLINE mask mark_packet(const st_gradients *rows, float low, float high, int64_t at) {
  const float *above = rows[0].strength + at, *middle = rows[1].strength + at;
  const float *below = rows[2].strength + at;
  const packet strength = load(middle + 1);
  const packet down = load(rows[1].down + at + 1), across = load(rows[1].across + at + 1);
  /* The tangent of 22.5 degrees has 15 bits here, and that of 67.5 degrees is 2 more. */
  const packet bound = magnitude(across) * 0x1.A828p-2F;
  const mask is_flat = magnitude(down) < bound;
  const mask is_steep = magnitude(down) - 2 * magnitude(across) > bound;
  const mask is_rising = ((mask)down ^ (mask)across) < 0;
  packet before = select_float32(is_rising, load(above + 2), load(above));
  packet after = select_float32(is_rising, load(below), load(below + 2));
  before = select_float32(is_flat, load(middle), select_float32(is_steep, load(above + 1), before));
  after =
      select_float32(is_flat, load(middle + 2), select_float32(is_steep, load(below + 1), after));
  const mask beats_after = (strength > after) | ((strength == after) & (is_flat | is_steep));
  const mask is_peak = (strength > before) & beats_after & (strength > low);
  return is_peak & (ST_WEAK_EDGE - (strength > high));
}

static void mark_peaks(char *marks, const st_gradients *given, float low, float high,
                       int64_t count) {
  const st_gradients rows[] = {given[0], given[1], given[2]};
  EACH_BLOCK(at, count, PACKETS_PER_BYTES * WIDTH) {
    int32_lanes block[PACKETS_PER_BYTES] = {0};
    mask is_candidate = {0};
    UNROLLED(i, PACKETS_PER_BYTES)
    is_candidate |= load(rows[1].strength + at + 1 + i * WIDTH) > low;
    if (any_float32(is_candidate))
      for (int64_t i = 0; i < PACKETS_PER_BYTES; i++)
        block[i] = mark_packet(rows, low, high, at + i * WIDTH);
    store_bytes(marks + at, block, 0);
  }
}

const st_edge_kernels ST_ARCH_NAME(st_edges) = {find_gradients, mark_peaks};
