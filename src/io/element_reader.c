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

static st_status make_room(st_engine *engine, st_feed *feed, int64_t bytes) {
  if (bytes > PIECE_BYTES) ST_TRY(st_buffer_allocate(engine, bytes, &feed->counted));
  feed->room = bytes > PIECE_BYTES ? feed->counted.data : st_allocate(engine, (size_t)bytes);
  return feed->room ? ST_OK : ST_NO_MEMORY;
}

static st_status gather_piece(st_engine *engine, st_feed *feed) {
  int64_t itemsize = st_itemsize(feed->tensor->dtype), count = feed->count;
  if (!feed->room) ST_TRY(make_room(engine, feed, count * itemsize));
  char *room = feed->room;
  for (int64_t done = 0; done < count;) {
    st_tensor box = box_at(feed->tensor, feed->position + done, count - done);
    ST_TRY(feed->gather(engine, &box, room + done * itemsize, st_tensor_bytes(&box)));
    done += st_tensor_size(&box);
  }
  if (feed->tensor->dtype == ST_BOOL)
    for (int64_t i = 0; i < count; i++) room[i] = (char)(room[i] != 0);
  feed->data = room;
  return feed->is_big_endian ? st_swap_bytes(engine, room, count, itemsize) : ST_OK;
}

st_status st_feed_next(st_engine *engine, st_feed *feed) {
  const st_tensor *tensor = feed->tensor;
  ST_TRY(st_poll(engine));
  ST_TRY(st_tensor_check(engine, tensor));
  int64_t itemsize = st_itemsize(tensor->dtype), unit = st_max(feed->unit, 1);
  feed->position += feed->count;
  feed->count = st_min(st_tensor_size(tensor) - feed->position,
                       st_max(PIECE_BYTES / itemsize / unit, 1) * unit);
  if (feed->count == 0) return ST_OK;
  if (st_tensor_device(tensor) || !st_tensor_is_contiguous(tensor) || tensor->dtype == ST_BOOL ||
      (feed->is_big_endian && itemsize > 1))
    return gather_piece(engine, feed);
  feed->data = st_tensor_data(tensor) + feed->position * itemsize;
  return ST_OK;
}

void st_feed_close(st_feed *feed) {
  if (!feed->counted.data) free(feed->room);
  st_buffer_free(&feed->counted);
  feed->room = NULL;
}

st_status st_feed_drain(st_engine *engine, st_feed *feed, st_sink *sink) {
  st_status status = ST_OK;
  while (status == ST_OK && (status = st_feed_next(engine, feed)) == ST_OK && feed->count > 0)
    status =
        st_sink_write(engine, sink, feed->data, feed->count * st_itemsize(feed->tensor->dtype));
  st_feed_close(feed);
  return status;
}
