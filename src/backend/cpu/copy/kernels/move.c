/* Copies rectangles between any two layouts: by runs, by channel shuffles or by block transposes.
 */
#include "backend/cpu/packet/packet.h"
#include "backend/cpu/runtime/kernels.h"

/* Fewer columns than this go down the rows instead. */
enum { NARROW = 8 };

static st_grid turned(st_grid grid) {
  return (st_grid){grid.data, grid.column_step, grid.row_step};
}

ST_INLINE st_grid part_at(st_grid grid, int64_t row, int64_t column) {
  grid.data += row * grid.row_step + column * grid.column_step;
  return grid;
}

#if ST_PACKET_BYTES
/* Returns whether each row is a dense pixel of three channels, which the move reverses. */
ST_INLINE bool reverses_rgb(st_grid to, st_grid from, int64_t columns, int64_t size) {
  return columns == 3 && to.column_step == size && from.column_step == -size &&
         to.row_step == 3 * size && from.row_step == 3 * size;
}
#endif

#define TEMPLATE "backend/cpu/copy/kernels/move_sized.h"
#include "backend/cpu/packet/each_dtype.h"

ST_INLINE void move_line(char *to, const char *from) {
#if ST_PACKET_BYTES
  packet_uint8 packets[ST_CACHE_LINE / ST_PACKET_BYTES];
  for (int64_t i = 0; i < ST_CACHE_LINE / ST_PACKET_BYTES; i++)
    packets[i] = load_uint8(from + i * ST_PACKET_BYTES);
  for (int64_t i = 0; i < ST_CACHE_LINE / ST_PACKET_BYTES; i++)
    store_uint8(to + i * ST_PACKET_BYTES, packets[i]);
#else
  memcpy(to, from, ST_CACHE_LINE);
#endif
}

/* Moves a run of more than a line. For a long one, the C library's memcpy uses the processor's
   string instruction. That is the quickest way between like places in their lines, but on AMD's it
   is ten times slower where the target lies a few bytes past the source in its page, as after a
   small shift. */
ST_INLINE void move_run(char *to, const char *from, int64_t bytes) {
#if ST_PACKET_BYTES
  enum { LONG_RUN = 2 << 10 };
  if (bytes >= LONG_RUN && ((uintptr_t)to - (uintptr_t)from) % ST_CACHE_LINE == 0) {
    memcpy(to, from, (size_t)bytes);
    return;
  }
  move_line(to, from);
  int64_t at = ST_CACHE_LINE - (int64_t)((uintptr_t)to % ST_CACHE_LINE);
#pragma GCC unroll 2
  for (; at < bytes - ST_CACHE_LINE; at += ST_CACHE_LINE) move_line(to + at, from + at);
  move_line(to + bytes - ST_CACHE_LINE, from + bytes - ST_CACHE_LINE);
#else
  memcpy(to, from, (size_t)bytes);
#endif
}

/* A compiler would move the widest pieces in halves. */
ST_INLINE void move_piece(char *to, const char *from, int64_t bytes) {
  if (bytes == ST_PACKET_BYTES)
    store_uint8(to, load_uint8(from));
  else
    memcpy(to, from, (size_t)bytes);
}

/* Moves an element as two pieces of `half` bytes, which may overlap, or if `half` is 0 as a run.
   After whole lines, the second piece is one line. */
ST_INLINE void move_one(char *to, const char *from, int64_t size, int64_t half) {
  if (half >= ST_CACHE_LINE) {
    for (int64_t at = 0; at < half; at += ST_CACHE_LINE) move_line(to + at, from + at);
    move_line(to + size - ST_CACHE_LINE, from + size - ST_CACHE_LINE);
  } else if (half) {
    move_piece(to, from, half);
    move_piece(to + size - half, from + size - half, half);
  } else {
    move_run(to, from, size);
  }
}

/* Calls a mover with the `half` that suits 16 bytes or more as its last argument. */
#define BY_LENGTH(bytes, mover, ...)          \
  ((bytes) <= 32    ? mover(__VA_ARGS__, 16)  \
   : (bytes) <= 64  ? mover(__VA_ARGS__, 32)  \
   : (bytes) <= 128 ? mover(__VA_ARGS__, 64)  \
   : (bytes) <= 192 ? mover(__VA_ARGS__, 128) \
   : (bytes) <= 256 ? mover(__VA_ARGS__, 192) \
                    : mover(__VA_ARGS__, 0))

ST_INLINE void move_each(st_grid to, st_grid from, int64_t rows, int64_t columns, int64_t size,
                         int64_t half) {
  /* Between the ends of a dense row, one piece of twice that size will do. The bytes that it writes
     past the element are written again with the next, and those that it reads are no further on
     than a neighbour's. */
  const bool may_overrun = half && half < ST_CACHE_LINE && columns > 2 && to.column_step == size &&
                           st_abs(from.column_step) >= size;
  for (int64_t row = 0; row < rows; row++) {
    char *target = to.data + row * to.row_step;
    const char *source = from.data + row * from.row_step;
    int64_t column = 0;
    if (may_overrun) {
      move_one(target, source, size, half);
#pragma GCC unroll 4
      for (column = 1; column < columns - 1; column++)
        move_piece(target + column * size, source + column * from.column_step, 2 * half);
    }
    for (; column < columns; column++)
      move_one(target + column * to.column_step, source + column * from.column_step, size, half);
  }
}

/* Moves elements of 3 bytes or more. */
static void move_odd_sized(st_grid to, st_grid from, int64_t rows, int64_t columns, int64_t size) {
  if (columns < 3 && rows > columns) {
    int64_t old_rows = rows;
    rows = columns, columns = old_rows;
    to = turned(to), from = turned(from);
  }
  if (size <= 4)
    move_each(to, from, rows, columns, size, 2);
  else if (size <= 8)
    move_each(to, from, rows, columns, size, 4);
  else if (size <= 16)
    move_each(to, from, rows, columns, size, 8);
  else
    BY_LENGTH(size, move_each, to, from, rows, columns, size);
}

static void move_elements(st_grid to, st_grid from, int64_t rows, int64_t columns, int64_t size) {
  switch (size) {
  case 1: move_uint8(to, from, rows, columns); break;
  case 2: move_uint16(to, from, rows, columns); break;
  case 4: move_uint32(to, from, rows, columns); break;
  case 8: move_uint64(to, from, rows, columns); break;
  default: move_odd_sized(to, from, rows, columns, size); break;
  }
}

#if ST_HAS_BYTE_PICKS
/* Fewer pixels than this do not pay for planning a shuffle. */
enum { LEAST_PIXELS = 64 };

/* Packs pixels of `channels` elements that a shuffle of 16 bytes can rearrange, as in BGR to RGB,
   RGBA to RGB or a mirrored row. In the grids, a row is a pixel. The same is done for each of
   `lines` pairs of grids, which lie `to_pitch` and `from_pitch` bytes apart. A packet reaches past
   its own pixels, so the last few of each line are left. Returns how many of each line it has done.
 */
static int64_t pack_pixels(st_grid to, st_grid from, int64_t count, int64_t channels, int64_t size,
                           int64_t lines, int64_t to_pitch, int64_t from_pitch) {
  enum { HALF = 16 };
  const int64_t reach = (channels - 1) * from.column_step, spacing = st_abs(from.row_step);
  const int64_t pixel = channels * size, widest = st_max(st_max(pixel, spacing), 1);
  if (count * lines < LEAST_PIXELS || to.row_step != pixel ||
      (channels > 1 && to.column_step != size) || widest > (channels > 1 ? HALF : HALF / 2) ||
      st_abs(reach) + size > spacing)
    return 0;
  /* Joining planes is quicker than repeating wide elements by their bytes. */
  if (reach == 0 && channels > 1 && spacing == size && size >= 4) return 0;
  /* The 16 bytes start with their first pixel, or end with it if the pixels run backward. */
  const int64_t lowest = from.row_step > 0 ? st_min(reach, 0) : st_max(reach, 0) + size - HALF;
  const int64_t per_half = HALF / widest;
  const int64_t done =
      count - 1 + per_half - st_divide_up(HALF, st_clamp(spacing, 1, st_max(pixel, 1)));
  if (done < 2 * per_half) return 0;
  char places[HALF] = {0};
  for (int64_t byte = 0, at = 0; at < per_half; at++)
    for (int64_t channel = 0; channel < channels; channel++)
      for (int64_t part = 0; part < size; part++)
        places[byte++] = (char)(at * from.row_step + channel * from.column_step - lowest + part);
  const st_raw picks = st_load_halves(places, 0);
  const int64_t to_half = per_half * pixel, from_half = per_half * from.row_step;
  const int64_t last = done - 2 * per_half;
  for (int64_t line = 0; line < lines; line++) {
    char *target = to.data + line * to_pitch;
    const char *source = from.data + line * from_pitch + lowest;
#pragma GCC unroll 2
    for (int64_t at = 0; at < last; at += 2 * per_half)
      st_store_halves(target + at * pixel, to_half,
                      st_pick_bytes(st_load_halves(source + at * from.row_step, from_half), picks));
    st_store_halves(target + last * pixel, to_half,
                    st_pick_bytes(st_load_halves(source + last * from.row_step, from_half), picks));
  }
  return done;
}

/* Transposes pixels of 3 or 6 bytes, by spreading them over lanes of 4 or 8. A block reads and
   writes a little past its own pixels, so `rows` and `columns` must be whole blocks, with two more
   after them that are moved later. */
ST_INLINE void transpose_rgb(st_grid to, st_grid from, int64_t rows, int64_t columns, int size) {
  const int lane = size / 3 * 4, side = 16 / lane;
  packet_uint8 spread = {0}, pack = {0};
#pragma GCC unroll 32
  for (int byte = 0; byte < ST_PACKET_BYTES; byte++) {
    spread[byte] = (uint8_t)(byte % 16 / lane * size + byte % lane);
    pack[byte] = (uint8_t)((byte % 16 / size * lane + byte % 16 % size) % 16);
  }
  for (int64_t row = 0; row < rows; row += side) {
    for (int64_t column = 0; column < columns; column += 2 * (int64_t)side) {
      const char *source = from.data + column * from.column_step + row * size;
      char *target = to.data + row * to.row_step + column * size;
      st_raw block[4];
      for (int i = 0; i < side; i++)
        block[i] = st_pick_bytes(
            st_load_halves(source + i * from.column_step, side * from.column_step), (st_raw)spread);
      if (size == 3)
        zip_rows_uint32(block, side);
      else
        zip_rows_uint64(block, side);
      for (int i = 0; i < side; i++)
        st_store_halves(target + i * to.row_step, (int64_t)side * size,
                        st_pick_bytes(block[i], (st_raw)pack));
    }
  }
}

/* Moves all of a transposition of such pixels. Returns false if the move is not one. */
static bool move_transposed_rgb(st_grid to, st_grid from, int64_t rows, int64_t columns,
                                int64_t size) {
  if ((size != 3 && size != 6) || to.column_step != size || from.row_step != size) return false;
  const int64_t height = (rows - 2) & (size == 3 ? -4 : -2),
                width = (columns - 2) & (size == 3 ? -8 : -4);
  if (height <= 0 || width <= 0) return false;
  if (size == 3)
    transpose_rgb(to, from, height, width, 3);
  else
    transpose_rgb(to, from, height, width, 6);
  move_odd_sized(part_at(to, 0, width), part_at(from, 0, width), height, columns - width, size);
  move_odd_sized(part_at(to, height, 0), part_at(from, height, 0), rows - height, columns, size);
  return true;
}

ST_INLINE void move_bordered_by(st_grid to, st_grid from, int64_t rows, const st_borders *borders,
                                int64_t half) {
  const st_grid windows = borders->windows;
  const int64_t before = borders->before, run = borders->run;
  const int64_t last = before + run + borders->after - ST_BORDER_BYTES;
  const st_raw picks = (st_raw)load_uint8(borders->picks[0]);
  for (int64_t row = 0; row < rows; row++) {
    char *target = to.data + row * to.row_step;
    const st_raw ends = st_load_halves(windows.data + row * windows.row_step, windows.column_step);
    st_store_halves(target, last, st_pick_bytes(ends, picks));
    move_one(target + before, from.data + row * from.row_step, run, half);
  }
}

static void move_bordered(st_grid to, st_grid from, int64_t rows, const st_borders *borders) {
  BY_LENGTH(borders->run, move_bordered_by, to, from, rows, borders);
}
#else
#define move_bordered NULL
#endif

static void move(st_grid to, st_grid from, int64_t rows, int64_t columns, int64_t size) {
  if (rows > 1 && (columns == 1 || (to.column_step != size && to.row_step == size))) {
    int64_t old_rows = rows;
    rows = columns, columns = old_rows;
    to = turned(to), from = turned(from);
  }
  bool has_dense_rows = to.column_step == size && from.column_step == size;
  if (rows == 1 && (has_dense_rows || columns == 1)) {
    memcpy(to.data, from.data, (size_t)(columns * size));
    return;
  }
  if (has_dense_rows && columns > ST_MOST_CHANNELS) {
    move_elements(turned(to), turned(from), 1, rows, columns * size);
    return;
  }
  /* A mirrored transposition, as in a quarter turn, is a plain one from the last row up. */
  if (from.row_step == -size && columns > ST_MOST_CHANNELS) {
    to = part_at(to, rows - 1, 0), from = part_at(from, rows - 1, 0);
    to.row_step = -to.row_step, from.row_step = size;
  }
#if ST_HAS_BYTE_PICKS
  /* A pixel is a short row, or an element of an odd size. */
  if (columns <= ST_MOST_CHANNELS) {
    if (rows >= LEAST_PIXELS &&
        !(reverses_rgb(to, from, columns, size) && (size & (size - 1)) == 0)) {
      int64_t done = pack_pixels(to, from, rows, columns, size, 1, 0, 0);
      to = part_at(to, done, 0), from = part_at(from, done, 0), rows -= done;
    }
  } else if ((size & (size - 1)) != 0 && from.column_step != size) {
    if (move_transposed_rgb(to, from, rows, columns, size)) return;
    int64_t done =
        pack_pixels(turned(to), turned(from), columns, 1, size, rows, to.row_step, from.row_step);
    to = part_at(to, 0, done), from = part_at(from, 0, done), columns -= done;
  }
#endif
  /* Dense rows are the elements of a single row. */
  if (to.column_step == size && from.column_step == size)
    move_elements(turned(to), turned(from), 1, rows, columns * size);
  else
    move_elements(to, from, rows, columns, size);
}

static void join(char *to, const char *const *planes, int64_t channels, int64_t count,
                 int64_t size) {
  switch (size) {
  case 1: join_uint8(to, planes, channels, count); break;
  case 2: join_uint16(to, planes, channels, count); break;
  case 4: join_uint32(to, planes, channels, count); break;
  default: join_uint64(to, planes, channels, count); break;
  }
}

static bool swap(char *upper, char *lower, int64_t pitch, int64_t rows, int64_t columns,
                 int64_t size) {
#if ST_PACKET_BYTES
  switch (size) {
  case 1: return swap_uint8(upper, lower, pitch, rows, columns);
  case 2: return swap_uint16(upper, lower, pitch, rows, columns);
  case 4: return swap_uint32(upper, lower, pitch, rows, columns);
  case 8: return swap_uint64(upper, lower, pitch, rows, columns);
  default: break;
  }
#else
  (void)upper, (void)lower, (void)pitch, (void)rows, (void)columns, (void)size;
#endif
  return false;
}

static void fence(void) {
  st_stream_fence();
}

const st_move_kernels ST_ARCH_NAME(st_moves) = {move, move_bordered, join, swap, fence};
