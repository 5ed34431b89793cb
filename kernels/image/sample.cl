/* Samples a picture of the type ELEMENT, with windows of WIDTH x WIDTH pixels that are weighed in
   the type REAL. If PLACE is defined, it is the type of the tensors of places. The arithmetic is
   that of backend/cpu/image/sample.c, except that a device with no fp64 has float32 places. */

#if HAS_FP64
typedef double coordinate;
#else
typedef float coordinate;
#endif

/* These must match st_pad_mode and ST_FARTHEST_PLACE. */
enum { CONSTANT, EDGE, REFLECT, WRAP };
#define FARTHEST ((coordinate)0x1p50f)

/* This must match `layout` in backend/opencl/image/sample.c. */
typedef struct {
  long picture_offset, result_offset, rows_offset, columns_offset;
  long lengths[2], pitch, channels, width, total, border;
  long run; /* a work-item makes this many pixels */
  union {
    coordinate entries[9];
    long room[9];
  } matrix;
  union {
    ELEMENT value;
    long room;
  } fill;
} layout;

static inline long border_index(int border, long index, long length) {
  if (index >= 0 && index < length) return index;
  if (border == CONSTANT) return -1;
  if (border == EDGE || length == 1) return index < 0 ? 0 : length - 1;
  const long period = border == WRAP ? length : 2 * length - 2;
  index %= period;
  if (index < 0) index += period;
  return index < length ? index : period - index;
}

#if WIDTH > 1
static inline REAL interpolate(const REAL *values, REAL past) {
  const REAL base = values[WIDTH / 2 - 1];
#if WIDTH == 2
  const REAL blend = base + (values[1] - base) * past;
#else
  const REAL slope = -0.75f, rest = 1 - past, both = slope * past * rest;
  const REAL next = ((slope + 2) * rest - (slope + 3)) * rest * rest + 1;
  const REAL blend = base + ((values[0] - base) * (both * rest) + (values[2] - base) * next +
                             (values[3] - base) * (both * past));
#endif
  return past > 0 && isfinite(base) ? blend : base;
}
#endif

kernel void sample(long first_group, global ELEMENT *result, global const ELEMENT *restrict picture,
#ifdef PLACE
                   global const PLACE *restrict rows, global const PLACE *restrict columns,
#endif
                   layout job) {
  const long start = ITEM_NUMBER * job.run, end = min(start + job.run, job.total);
  picture += job.picture_offset, result += job.result_offset;
  long row = start / job.width, column = start - row * job.width;
  for (long at = start; at < end; at++) {
#ifdef PLACE
    const coordinate places[] = {rows[job.rows_offset + at], columns[job.columns_offset + at]};
#else
    coordinate places[3];
    EACH(i, 3)
      places[i] = job.matrix.entries[3 * i] * (row + 1) + job.matrix.entries[3 * i + 2] +
                  (column + 1) * job.matrix.entries[3 * i + 1];
    EACH(i, 2) places[i] *= 1 / places[2];
#endif
    if (++column == job.width) column = 0, row++;
    const bool is_blank = isnan(places[0]) || isnan(places[1]);
    long indices[2][WIDTH];
    coordinate fractions[2];
    EACH(axis, 2) {
      const coordinate place = is_blank ? 0 : places[axis] + (WIDTH == 1 ? 0.5f : 0);
      const coordinate near = clamp(place, -FARTHEST, FARTHEST), whole = floor(near);
      fractions[axis] = near - whole;
      const long first = (long)whole - (WIDTH + 1) / 2;
      EACH(tap, WIDTH)
        indices[axis][tap] =
            is_blank ? -1 : border_index(job.border, first + tap, job.lengths[axis]);
    }
    for (long channel = 0; channel < job.channels; channel++) {
#define PIXEL(y, x)                       \
  (indices[0][y] < 0 || indices[1][x] < 0 \
       ? job.fill.value                   \
       : picture[indices[0][y] * job.pitch + indices[1][x] * job.channels + channel])
#if WIDTH == 1
      result[at * job.channels + channel] = PIXEL(0, 0);
#else
      REAL blends[WIDTH], values[WIDTH];
      EACH(y, WIDTH) {
        EACH(x, WIDTH) values[x] = PIXEL(y, x);
        blends[y] = interpolate(values, fractions[1]);
      }
      REAL blend = interpolate(blends, fractions[0]);
      if (sizeof(ELEMENT) < sizeof(REAL)) blend = clamp(blend + 0.5f, (REAL)0, (REAL)(ELEMENT)-1);
      result[at * job.channels + channel] = (ELEMENT)blend;
#endif
    }
  }
}
