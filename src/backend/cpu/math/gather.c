#include "backend/cpu/math/gather.h"

#include <string.h>

enum { LEAST_BORDERED_ROWS = 2 };
_Static_assert(sizeof(st_element) >= ST_BORDER_BYTES, "a constant serves as a border's window");

/* Writes `count` positions of a `type`, a line at a time. They are unsigned, because the one after
   a row's last may overflow. */
#define DEFINE_COUNT(name, type)                                                           \
  static void name(char *to, type first, type step, int64_t count) {                       \
    typedef type lanes __attribute__((vector_size(16)));                                   \
    enum { LANES = 16 / sizeof(type), PER_LINE = ST_CACHE_LINE / sizeof(type) };           \
    type line[PER_LINE];                                                                   \
    for (int i = 0; i < PER_LINE; i++) line[i] = first + (type)i * step;                   \
    lanes parts[PER_LINE / LANES];                                                         \
    memcpy(parts, line, sizeof line);                                                      \
    int64_t done = 0;                                                                      \
    for (; done + PER_LINE <= count; done += PER_LINE)                                     \
      for (int i = 0; i < PER_LINE / LANES; i++) {                                         \
        memcpy(to + (done + (int64_t)i * LANES) * sizeof(type), &parts[i], sizeof(lanes)); \
        parts[i] += PER_LINE * step;                                                       \
      }                                                                                    \
    for (; done < count; done++) ((type *)to)[done] = first + (type)done * step;           \
  }
DEFINE_COUNT(count_narrow, uint32_t)
DEFINE_COUNT(count_wide, uint64_t)

static void write_positions(st_grid to, st_patch patch, int64_t size) {
  const uint64_t step = (uint64_t)(patch.column_step / size);
  for (int64_t row = 0; row < patch.rows; row++) {
    const uint64_t first = (uint64_t)((patch.offset + row * patch.row_step) / size);
    char *data = to.data + row * to.row_step;
    if (size == sizeof(uint32_t))
      count_narrow(data, (uint32_t)first, (uint32_t)step, patch.columns);
    else
      count_wide(data, first, step, patch.columns);
  }
}

/* Copies evenly spaced blocks, each from the top left corner of what is left. A block leaves one
   part beside it and one below. The smaller goes first while the larger waits, so the area at least
   halves with each part that waits. */
static void gather_chained(const st_move_kernels *moves, st_grid to, const st_loop_operand *operand,
                           st_patch patch) {
  const int64_t size = operand->itemsize;
  const int64_t start = patch.offset / size, down = patch.row_step / size,
                across = patch.column_step / size;
  struct part {
    int64_t row, column, rows, columns;
  } waiting[64], rest = {0, 0, patch.rows, patch.columns};
  for (int count = 0;;) {
    st_block found = {start + rest.row * down + rest.column * across,
                      down,
                      across,
                      rest.rows,
                      rest.columns,
                      NULL};
    st_chain_follow_block(operand->chain, &found);
    char *target = to.data + rest.row * to.row_step + rest.column * to.column_step;
    char *source =
        found.fill ? (char *)found.fill->bytes : operand->storage->data + found.start * size;
    const int64_t unit = found.fill ? 0 : size;
    moves->move((st_grid){target, to.row_step, to.column_step},
                (st_grid){source, found.row_step * unit, found.column_step * unit}, found.rows,
                found.columns, size);
    const struct part beside = {rest.row, rest.column + found.columns, found.rows,
                                rest.columns - found.columns};
    const struct part below = {rest.row + found.rows, rest.column, rest.rows - found.rows,
                               rest.columns};
    if (beside.columns > 0 && below.rows > 0) {
      const bool is_below_smaller = below.rows * below.columns < beside.rows * beside.columns;
      waiting[count++] = is_below_smaller ? beside : below;
      rest = is_below_smaller ? below : beside;
    } else if (beside.columns > 0 || below.rows > 0) {
      rest = beside.columns > 0 ? beside : below;
    } else if (count > 0) {
      rest = waiting[--count];
    } else {
      return;
    }
  }
}

/* Plans the picks of `count` border elements, from coordinate `first` of the link's last axis on.
   Returns where their window starts in a row of the source, or -1 if no window holds them all. */
static int64_t plan_border(const st_chain *link, int64_t first, int64_t count, int64_t size,
                           char *picks) {
  const st_link_axis *axis = &link->axes[link->ndim - 1];
  int64_t sources[ST_BORDER_BYTES], window = axis->source_length * size - ST_BORDER_BYTES;
  for (int64_t i = 0; i < count; i++) {
    sources[i] =
        link->mode == ST_PAD_CONSTANT ? 0 : st_link_source(axis, link->mode, first + i) * size;
    window = st_min(window, sources[i]);
  }
  for (int64_t i = 0; i < count; i++) {
    if (sources[i] + size - window > ST_BORDER_BYTES) return -1;
#pragma GCC unroll 1
    for (char pick = (char)(sources[i] - window), *end = picks + size; picks < end;)
      *picks++ = pick++;
  }
  return window;
}

/* Copies rows of a padded view together with their borders, if those are thin. Otherwise it does
   nothing, and returns false. */
static bool gather_bordered(const st_move_kernels *moves, st_grid to,
                            const st_loop_operand *operand, st_patch patch) {
  const st_chain *link = operand->chain;
  const st_link_axis *axis = &link->axes[link->ndim - 1];
  const int64_t size = operand->itemsize;
  if (!moves->move_bordered || link->below || axis->stride != 1 ||
      patch.rows < LEAST_BORDERED_ROWS || patch.column_step != size || to.column_step != size ||
      patch.row_step % (axis->length * size) != 0)
    return false;
  const int64_t start = patch.offset / size, first = start % axis->length,
                end = first + patch.columns;
  const int64_t before = st_max(axis->before - first, 0);
  const int64_t after = st_max(end - axis->before - axis->source_length, 0);
  st_borders borders = {.before = before * size,
                        .run = (patch.columns - before - after) * size,
                        .after = after * size};
  if (end > axis->length || before + after == 0 || borders.run < ST_BORDER_BYTES ||
      st_max(borders.before, borders.after) > ST_BORDER_BYTES)
    return false;
  const int64_t left = plan_border(link, first, before, size, borders.picks[0]);
  const int64_t right = plan_border(link, end - after, after, size,
                                    borders.picks[1] + ST_BORDER_BYTES - borders.after);
  if (left < 0 || right < 0) return false;
  const st_grid fill = {(char *)link->fill.bytes, 0, 0};
  const int64_t down = patch.row_step / size, skipped = (first + before - axis->before) * size;
  for (int64_t row = 0; row < patch.rows;) {
    st_block found = {start + before + row * down, down, 0, patch.rows - row, 1, NULL};
    st_chain_follow_block(link, &found);
    const st_grid target = {to.data + row * to.row_step, to.row_step, size};
    row += found.rows;
    if (found.fill) {
      moves->move(target, fill, found.rows, patch.columns, size);
      continue;
    }
    const st_grid runs = {operand->storage->data + found.start * size, found.row_step * size, size};
    borders.windows = link->mode == ST_PAD_CONSTANT
                          ? fill
                          : (st_grid){runs.data - skipped + left, runs.row_step, right - left};
    moves->move_bordered(target, runs, found.rows, &borders);
  }
  return true;
}

void st_gather(const st_move_kernels *moves, st_grid to, const st_loop_operand *operand,
               st_patch patch) {
  const int64_t size = operand->itemsize;
  if (!operand->storage)
    write_positions(to, patch, size);
  else if (!operand->chain)
    moves->move(to, st_patch_grid(operand, patch), patch.rows, patch.columns, size);
  else if (!gather_bordered(moves, to, operand, patch))
    gather_chained(moves, to, operand, patch);
}
