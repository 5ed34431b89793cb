#include "io/pictures/exif.h"

#include "core/library.h"
#include "io/pictures/picture.h"

#if __has_include(<libexif/exif-data.h>)
#include <errno.h>
#include <libexif/exif-data.h>
#include <stdlib.h>

#define EXIF_FUNCTIONS(X)     \
  X(exif_mem_new)             \
  X(exif_mem_unref)           \
  X(exif_data_new_mem)        \
  X(exif_data_unset_option)   \
  X(exif_data_load_data)      \
  X(exif_data_get_byte_order) \
  X(exif_data_unref)          \
  X(exif_content_get_entry)   \
  X(exif_get_short)           \
  X(exif_get_long)
ST_LIBRARY(exif, EXIF_FUNCTIONS, "libexif", "libexif-dev", "libexif.so.12");

enum {
  LONGEST_BLOCK = 0xfffe, /* libexif reads no further, since a JPEG can hold no more. */
  LARGEST_ALLOCATION = 512,
};

/* libexif copies the value of every tag, and thousands of tags may share one large value. It skips
   a value that it cannot allocate, so refusing the large ones bounds its memory. */
static void *allocate_if_small(ExifLong bytes) {
  return bytes <= LARGEST_ALLOCATION ? calloc(1, bytes) : NULL;
}

static void *reallocate(void *block, ExifLong bytes) {
  return realloc(block, bytes);
}

/* Returns 0 if the main picture has no such tag. */
static uint32_t orientation_of(ExifData *data) {
  const ExifEntry *tag = exif.exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
  ExifByteOrder order = exif.exif_data_get_byte_order(data);
  if (!tag || !tag->data) return 0;
  if (tag->format == EXIF_FORMAT_SHORT && tag->size >= 2)
    return exif.exif_get_short(tag->data, order);
  if (tag->format == EXIF_FORMAT_LONG && tag->size >= 4)
    return exif.exif_get_long(tag->data, order);
  return 0;
}

/* libexif reports no failures, so only errno tells a tag that is absent from one that it had no
   memory for. It prints nothing, as it is given no log. */
static st_status read_orientation(st_engine *engine, const st_list *block, uint32_t *orientation) {
  errno = 0;
  ExifMem *allocator = exif.exif_mem_new(allocate_if_small, reallocate, free);
  ExifData *data = allocator ? exif.exif_data_new_mem(allocator) : NULL;
  *orientation = 0;
  if (data) {
    exif.exif_data_unset_option(data, EXIF_DATA_OPTION_FOLLOW_SPECIFICATION);
    exif.exif_data_load_data(data, (unsigned char *)block->buffer.data, (unsigned)block->used);
    *orientation = orientation_of(data);
  }
  bool ran_short = !data || (*orientation == 0 && errno == ENOMEM);
  if (data) exif.exif_data_unref(data);
  if (allocator) exif.exif_mem_unref(allocator);
  return ran_short ? st_no_memory_for(engine, "libexif") : ST_OK;
}

st_status st_exif_orient(st_engine *engine, st_span block, st_tensor *picture) {
  ST_TRY(st_library_open(engine, &exif_library));
  st_list prefixed = {0};
  uint32_t orientation = 0;
  st_status status = st_list_append(engine, &prefixed, ST_EXIF_PREFIX, sizeof ST_EXIF_PREFIX);
  if (status == ST_OK)
    status = st_list_append(engine, &prefixed, block.data, st_min(block.length, LONGEST_BLOCK));
  if (status == ST_OK) status = read_orientation(engine, &prefixed, &orientation);
  st_list_free(&prefixed);
  if (status == ST_OK) st_turn_upright(picture, orientation);
  return status;
}
#else
st_status st_exif_orient(st_engine *engine, st_span block, st_tensor *picture) {
  (void)block, (void)picture;
  return st_library_not_built(engine, "libexif", "libexif-dev");
}
#endif
