/* The direct convolution of one dtype. Signed integers have the bits of unsigned ones. */
#if BITS >= 32 && !defined(IS_SIGNED)

ST_INLINE PACKET NAME(add_product)(PACKET sum, PACKET a, PACKET b) {
#if defined(IS_FLOAT) && ST_HAS_FMA
  return NAME(st_fma)(a, b, sum);
#else
  return sum + a * b;
#endif
}

/* Applies `filters` filters, from `first` on, and keeps `width` packets of each one's sums in
   registers. The packets go on into the next row, and one that would pass the end of a row or of
   the tile steps back to end with it. */
ST_INLINE void NAME(apply_filters)(const st_direct_convolution *restrict job, int64_t first,
                                   int filters, int width) {
  enum { MOST_FILTERS = 4, MOST_WIDTH = 8 };
  const int64_t depth = job->window[0] * job->window[1] * job->window[2];
  const int64_t last = job->columns - LANES;
  for (int64_t row = 0, column = 0; row < job->rows;) {
    int64_t sources[MOST_WIDTH], targets[MOST_WIDTH];
    PACKET sums[MOST_FILTERS][MOST_WIDTH];
#pragma GCC unroll 8
    for (int i = 0; i < width; i++) {
      const int64_t down = st_min(row, job->rows - 1), across = st_min(column, last);
      sources[i] = down * job->band_row_step + across;
      targets[i] = down * job->result_row_step + across;
      row += column >= last;
      column = column >= last ? 0 : column + LANES;
#pragma GCC unroll 4
      for (int f = 0; f < filters; f++)
        sums[f][i] = NAME(splat)(job->bias ? ((const ELEMENT *)job->bias)[first + f] : 0);
    }
    const ELEMENT *weight = (const ELEMENT *)job->weights + first * depth;
    for (int64_t channel = 0; channel < job->window[0]; channel++)
      for (int64_t y = 0; y < job->window[1]; y++) {
        const ELEMENT *line =
            (const ELEMENT *)job->band + channel * job->window_steps[0] + y * job->window_steps[1];
        const ELEMENT *end = weight + job->window[2];
        do {
          PACKET values[MOST_WIDTH];
#pragma GCC unroll 8
          for (int i = 0; i < width; i++) values[i] = NAME(load)((const char *)(line + sources[i]));
#pragma GCC unroll 4
          for (int f = 0; f < filters; f++)
#pragma GCC unroll 8
            for (int i = 0; i < width; i++)
              sums[f][i] = NAME(add_product)(sums[f][i], values[i], NAME(splat)(weight[f * depth]));
          line += job->window_steps[2];
        } while (++weight < end);
      }
#pragma GCC unroll 4
    for (int f = 0; f < filters; f++) {
      ELEMENT *plane = (ELEMENT *)job->result + (first + f) * job->filter_step;
#pragma GCC unroll 8
      for (int i = 0; i < width; i++) NAME(store)((char *)(plane + targets[i]), sums[f][i]);
    }
  }
}

static void NAME(convolve)(const st_direct_convolution *job) {
  int64_t done = 0;
  for (; done + 4 <= job->filters; done += 4)
    NAME(apply_filters)(job, done, 4, ST_PACKET_BYTES > 32 ? 4 : 3);
  for (; done + 2 <= job->filters; done += 2) NAME(apply_filters)(job, done, 2, 4);
  if (done < job->filters) NAME(apply_filters)(job, done, 1, 8);
}

#ifdef IS_FLOAT
static void NAME(depthwise)(const st_depthwise_convolution *restrict job) {
  enum { PIXEL = ST_MAX_PACKET_BYTES, WIDTH = ST_DEPTHWISE_PIXELS };
  char *to = job->sums;
  for (int64_t row = 0, column = 0; row < job->rows; to += WIDTH * PIXEL) {
    int64_t sources[WIDTH];
#pragma GCC unroll 8
    for (int i = 0; i < WIDTH; i++) {
      sources[i] = st_min(row, job->rows - 1) * job->steps[0] + column * job->steps[1];
      row += ++column == job->columns;
      column = column == job->columns ? 0 : column;
    }
#pragma GCC unroll 1
    for (int part = 0; part < PIXEL; part += (int)sizeof(PACKET)) {
      PACKET sums[WIDTH];
#pragma GCC unroll 8
      for (int i = 0; i < WIDTH; i++) sums[i] = NAME(load)(job->bias + part);
      const char *weight = job->weights + part;
      for (int64_t y = 0; y < job->window[0]; y++) {
        const char *pixel = job->band + part + y * job->window_steps[0];
        const char *end = weight + job->window[1] * PIXEL;
        do {
#pragma GCC unroll 8
          for (int i = 0; i < WIDTH; i++)
            sums[i] =
                NAME(add_product)(sums[i], NAME(load)(pixel + sources[i]), NAME(load)(weight));
          pixel += job->window_steps[1];
        } while ((weight += PIXEL) < end);
      }
#pragma GCC unroll 8
      for (int i = 0; i < WIDTH; i++) NAME(store)(to + i * PIXEL + part, sums[i]);
    }
  }
}
#endif

#endif
