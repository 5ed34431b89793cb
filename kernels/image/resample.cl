/* Resamples one axis of SOURCE elements into TARGET ones, with weights of the type REAL. The
   arithmetic is that of backend/cpu/image/resample.c, in the same order. */

/* This must match `layout` in backend/opencl/image/resample.c. */
typedef struct {
  long picture_offset, result_offset, pitch, channels;
  long total, row_length; /* the elements in the result, and in one of its rows */
  long goes_down, most_weights;
  long run; /* a work-item makes this many elements */
} layout;

kernel void resample(long first_group, global TARGET *result, global const SOURCE *restrict picture,
                     global const long *restrict windows, global const REAL *restrict weights,
                     layout job) {
  const long start = ITEM_NUMBER * job.run, end = min(start + job.run, job.total);
  const long step = job.goes_down ? job.pitch : job.channels;
  long row = start / job.row_length, element = start - row * job.row_length;
  long column = element / job.channels, channel = element - column * job.channels;
  for (long at = start; at < end; at++) {
    const long place = job.goes_down ? row : column;
    const long3 window = vload3(place, windows);
    global const SOURCE *from = picture + job.picture_offset + window.x * step + channel +
                                (job.goes_down ? column * job.channels : row * job.pitch);
    const REAL base = sizeof(SOURCE) < sizeof(REAL) ? 0 : from[window.z * step];
    REAL sum = sizeof(TARGET) < sizeof(REAL) ? 0.5f : 0;
    for (long tap = 0; tap < window.y; tap++)
      sum += (from[tap * step] - base) * weights[place * job.most_weights + tap];
    sum = isfinite(base) ? base + sum : base;
    if (sizeof(TARGET) < sizeof(REAL)) sum = clamp(sum, (REAL)0, (REAL)(TARGET)-1);
    result[job.result_offset + at] = (TARGET)sum;
    if (++channel == job.channels) channel = 0, column++;
    if (column * job.channels == job.row_length) column = 0, row++;
  }
}
