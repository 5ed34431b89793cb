#include "io/element_reader.h"

#include <stdlib.h>

#include "core/view.h"

enum { PIECE_BYTES = 1 << 20 };

/* The largest box that starts at element `first` and is a run of at most `most` elements. */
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

static st_status make_room(st_engine *engine, st_element_reader *reader, int64_t bytes) {
  if (bytes > PIECE_BYTES) ST_TRY(st_buffer_allocate(engine, bytes, &reader->counted));
  reader->room = bytes > PIECE_BYTES ? reader->counted.data : st_allocate(engine, (size_t)bytes);
  return reader->room ? ST_OK : ST_NO_MEMORY;
}

static st_status gather_piece(st_engine *engine, st_element_reader *reader) {
  int64_t itemsize = st_itemsize(reader->tensor->dtype), count = reader->count;
  if (!reader->room) ST_TRY(make_room(engine, reader, count * itemsize));
  char *room = reader->room;
  for (int64_t done = 0; done < count;) {
    st_tensor box = box_at(reader->tensor, reader->position + done, count - done);
    ST_TRY(reader->gather(engine, &box, room + done * itemsize, st_tensor_bytes(&box)));
    done += st_tensor_size(&box);
  }
  if (reader->tensor->dtype == ST_BOOL)
    for (int64_t i = 0; i < count; i++) room[i] = (char)(room[i] != 0);
  reader->data = room;
  return reader->is_big_endian ? st_swap_bytes(engine, room, count, itemsize) : ST_OK;
}

st_status st_element_reader_next(st_engine *engine, st_element_reader *reader) {
  const st_tensor *tensor = reader->tensor;
  ST_TRY(st_poll(engine));
  ST_TRY(st_tensor_check(engine, tensor));
  int64_t itemsize = st_itemsize(tensor->dtype), unit = st_max(reader->unit, 1);
  reader->position += reader->count;
  reader->count = st_min(st_tensor_size(tensor) - reader->position,
                         st_max(PIECE_BYTES / itemsize / unit, 1) * unit);
  if (reader->count == 0) return ST_OK;
  if (st_tensor_device(tensor) || !st_tensor_is_contiguous(tensor) || tensor->dtype == ST_BOOL ||
      (reader->is_big_endian && itemsize > 1))
    return gather_piece(engine, reader);
  reader->data = st_tensor_data(tensor) + reader->position * itemsize;
  return ST_OK;
}

void st_element_reader_close(st_element_reader *reader) {
  if (!reader->counted.data) free(reader->room);
  st_buffer_free(&reader->counted);
  reader->room = NULL;
}

st_status st_element_reader_drain(st_engine *engine, st_element_reader *reader, st_sink *sink) {
  st_status status = ST_OK;
  while (status == ST_OK && (status = st_element_reader_next(engine, reader)) == ST_OK &&
         reader->count > 0)
    status = st_sink_write(engine, sink, reader->data,
                           reader->count * st_itemsize(reader->tensor->dtype));
  st_element_reader_close(reader);
  return status;
}
