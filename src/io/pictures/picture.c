#include "io/pictures/picture.h"

#include "core/view.h"

/* Returns NULL if the elements are saved as they are. */
static const st_value_range *range_of(const st_tensor *tensor, const st_file_settings *settings) {
  static const st_value_range false_to_true = {0, 1};
  if (settings->has_range) return &settings->range;
  return tensor->dtype == ST_BOOL ? &false_to_true : NULL;
}

/* Each set of samples has its dtypes as bits, and their names. */
static const struct {
  unsigned dtypes;
  const char *names;
} sample_sets[] = {[ST_BYTE_SAMPLES] = {1 << ST_UINT8, "uint8"},
                   [ST_UNSIGNED_SAMPLES] = {1 << ST_UINT8 | 1 << ST_UINT16, "uint8 or uint16"},
                   [ST_SIGNED_AND_FLOAT_SAMPLES] = {1 << ST_UINT8 | 1 << ST_UINT16 | 1 << ST_INT8 |
                                                        1 << ST_INT16 | 1 << ST_FLOAT32,
                                                    "uint8, uint16, int8, int16 or float32"}};

st_status st_picture_check(st_engine *engine, const st_tensor *tensor,
                           const st_file_settings *settings, const st_picture_limits *limits,
                           st_picture *picture) {
  const st_shape *shape = &tensor->shape;
  if (st_is_complex(tensor->dtype))
    return st_refuse(engine, "%s cannot hold %s; use real, imag or abs", limits->name,
                     st_dtype_name(tensor->dtype));
  st_dtype dtype = range_of(tensor, settings) ? ST_UINT8 : tensor->dtype;
  if (!(sample_sets[limits->samples].dtypes >> dtype & 1))
    return st_refuse(engine,
                     "%s takes %s, not %s; give range = {low, high}, or convert it with "
                     "astype or colormap",
                     limits->name, sample_sets[limits->samples].names, st_dtype_name(dtype));
  int64_t channels = shape->ndim == 3 ? shape->lengths[2] : shape->ndim == 2;
  if (channels > 4 || !(limits->channels >> channels & 1))
    return st_refuse(engine, "%s takes a shape of %s, not %s", limits->name, limits->shapes,
                     st_shape_text(shape).text);
  *picture = (st_picture){shape->lengths[0], shape->lengths[1], channels, dtype};
  if (st_tensor_size(tensor) == 0 || st_max(picture->height, picture->width) > limits->longest_side)
    return st_refuse(engine, "%s takes sides of 1 to %" PRId64 " pixels, not shape %s",
                     limits->name, limits->longest_side, st_shape_text(shape).text);
  return ST_OK;
}

st_element_reader st_picture_reader(const st_tensor *tensor, const st_file_settings *settings,
                                    int64_t unit) {
  return (st_element_reader){.gather = settings->gather,
                             .tensor = tensor,
                             .unit = unit,
                             .range = range_of(tensor, settings)};
}

st_status st_picture_expect(st_engine *engine, const st_picture *picture, double least_bytes,
                            int64_t size) {
  if (least_bytes <= (double)size) return ST_OK;
  return st_reject(engine,
                   "the file is truncated: its %" PRId64 " bytes cannot hold %" PRId64
                   " rows of %" PRId64 " pixels",
                   size, picture->height, picture->width);
}

void st_turn_upright(st_tensor *picture, uint32_t orientation) {
  enum { SWAP = 1, FLIP_ROWS = 2, FLIP_COLUMNS = 4 };
  static const int steps[] = {[2] = FLIP_COLUMNS,        [3] = FLIP_ROWS | FLIP_COLUMNS,
                              [4] = FLIP_ROWS,           [5] = SWAP,
                              [6] = SWAP | FLIP_COLUMNS, [7] = SWAP | FLIP_ROWS | FLIP_COLUMNS,
                              [8] = SWAP | FLIP_ROWS};
  if (orientation >= ST_COUNT_OF(steps)) return;
  if (steps[orientation] & SWAP) st_view_swap(picture, 0, 1);
  if (steps[orientation] & FLIP_ROWS) st_view_flip(picture, 0);
  if (steps[orientation] & FLIP_COLUMNS) st_view_flip(picture, 1);
}
