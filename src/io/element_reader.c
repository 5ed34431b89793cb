#include "io/element_reader.h"

#include <math.h>
#include <stdlib.h>

#include "core/number.h"
#include "core/view.h"

enum { PIECE_BYTES = 1 << 20 };

/* Returns the largest rectangular view whose elements are consecutive in row-major order, start at
   element `first`, and number at most `most`. */
static st_tensor box_at(const st_tensor *tensor, int64_t first, int64_t most) {
  st_tensor box = *tensor;
  for (int64_t slab = st_tensor_size(tensor); box.shape.ndim > 0; first %= slab) {
    slab /= box.shape.lengths[0];
    int64_t index = first / slab;
    if (first % slab == 0 && slab <= most) {
      st_view_slice(&box, 0, index, st_min(most / slab, box.shape.lengths[0] - index), 1);
      break;
    }
    st_view_select(&box, 0, index);
  }
  return box;
}

static int64_t piece_itemsize(const st_element_reader *reader) {
  return reader->range ? 1 : st_itemsize(reader->tensor->dtype);
}

/* Copies `count` elements, from element `first` on, to CPU memory. */
static st_status gather_run(st_engine *engine, const st_element_reader *reader, int64_t first,
                            int64_t count, char *to) {
  for (int64_t done = 0; done < count;) {
    st_tensor box = box_at(reader->tensor, first + done, count - done);
    ST_TRY(reader->gather(engine, &box, to + done * st_itemsize(box.dtype), st_tensor_bytes(&box)));
    done += st_tensor_size(&box);
  }
  return ST_OK;
}

/* Rounds to the nearest level and clamps. NaN gives 0. */
static void scale_to_bytes(st_value_range range, st_dtype dtype, const char *from, int64_t count,
                           uint8_t *to) {
  /* Halving keeps the span finite when the ends are further apart than the largest float. */
  double half = isinf(range.high - range.low) ? 0.5 : 1;
  double low = range.low * half, span = range.high * half - low;
  for (int64_t i = 0; i < count; i++, from += st_itemsize(dtype)) {
    st_number number = st_element_load(dtype, from);
    double value =
        dtype == ST_UINT64 ? (double)(uint64_t)number.integer : st_number_to_real(number);
    double level = (value * half - low) / span * UINT8_MAX;
    to[i] = level >= UINT8_MAX ? UINT8_MAX : level > 0 ? (uint8_t)lrint(level) : 0;
  }
}

/* A piece may be a whole picture, so its elements are gathered a batch at a time. */
static st_status scale_piece(st_engine *engine, const st_element_reader *reader) {
  st_dtype dtype = reader->tensor->dtype;
  int64_t most = st_min(reader->count, PIECE_BYTES / st_itemsize(dtype));
  char *batch = st_allocate(engine, (size_t)(most * st_itemsize(dtype)));
  st_status status = batch ? ST_OK : ST_NO_MEMORY;
  for (int64_t done = 0; status == ST_OK && done < reader->count; done += most) {
    int64_t count = st_min(most, reader->count - done);
    status = gather_run(engine, reader, reader->position + done, count, batch);
    if (status != ST_OK) break;
    scale_to_bytes(*reader->range, dtype, batch, count, (uint8_t *)reader->scratch + done);
    status = st_poll(engine);
  }
  free(batch);
  return status;
}

static st_status gather_piece(st_engine *engine, st_element_reader *reader) {
  int64_t itemsize = piece_itemsize(reader), count = reader->count, bytes = count * itemsize;
  if (!reader->scratch && bytes > PIECE_BYTES) {
    ST_TRY(st_buffer_allocate(engine, bytes, &reader->counted));
    reader->scratch = reader->counted.data;
  }
  if (!reader->scratch) reader->scratch = st_allocate(engine, (size_t)bytes);
  char *piece = reader->scratch;
  if (!piece) return ST_NO_MEMORY;
  reader->data = piece;
  if (reader->range) return scale_piece(engine, reader);
  ST_TRY(gather_run(engine, reader, reader->position, count, piece));
  if (reader->tensor->dtype == ST_BOOL)
    for (int64_t i = 0; i < count; i++) piece[i] = (char)(piece[i] != 0);
  return reader->is_big_endian ? st_swap_bytes(engine, piece, count, itemsize) : ST_OK;
}

st_status st_element_reader_next(st_engine *engine, st_element_reader *reader) {
  const st_tensor *tensor = reader->tensor;
  ST_TRY(st_poll(engine));
  ST_TRY(st_tensor_check(engine, tensor));
  int64_t itemsize = piece_itemsize(reader), unit = st_max(reader->unit, 1);
  reader->position += reader->count;
  reader->count = st_min(st_tensor_size(tensor) - reader->position,
                         st_max(PIECE_BYTES / itemsize / unit, 1) * unit);
  if (reader->count == 0) return ST_OK;
  if (st_tensor_device(tensor) || !st_tensor_is_contiguous(tensor) || tensor->dtype == ST_BOOL ||
      reader->range || (reader->is_big_endian && itemsize > 1))
    return gather_piece(engine, reader);
  reader->data = st_tensor_data(tensor) + reader->position * itemsize;
  return ST_OK;
}

void st_element_reader_close(st_element_reader *reader) {
  if (!reader->counted.data) free(reader->scratch);
  st_buffer_free(&reader->counted);
  reader->scratch = NULL;
}

st_status st_element_reader_drain(st_engine *engine, st_element_reader *reader, st_sink *sink) {
  int64_t itemsize = piece_itemsize(reader);
  st_status status = st_sink_reserve(engine, sink, st_tensor_size(reader->tensor) * itemsize);
  while (status == ST_OK && (status = st_element_reader_next(engine, reader)) == ST_OK &&
         reader->count > 0)
    status = st_sink_write(engine, sink, reader->data, reader->count * itemsize);
  st_element_reader_close(reader);
  return status;
}
