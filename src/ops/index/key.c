#include "ops/index/key.h"

#include "core/view.h"
#include "ops/copy/copy.h"
#include "ops/index/select.h"
#include "ops/index/table.h"

static st_status find_true_places(st_engine *engine, const st_tensor *tensor,
                                  const st_key_entry *entry, st_tensor *indices,
                                  st_numbering *numbering) {
  const st_tensor *mask = entry->tensor;
  for (int axis = 0; axis < mask->shape.ndim; axis++)
    if (mask->shape.lengths[axis] != tensor->shape.lengths[entry->axis + axis])
      return st_refuse(engine, "a mask of shape %s does not match axis %d, of length %" PRId64,
                       st_shape_text(&mask->shape).text, entry->named_axis + axis + 1,
                       tensor->shape.lengths[entry->axis + axis]);
  *numbering = (st_numbering){st_tensor_size(mask), 1, false};
  st_tensor line;
  ST_TRY(st_reshape(engine, mask, (st_shape){1, {numbering->length}}, true, &line));
  st_status status = st_nonzero(engine, &line, indices);
  st_tensor_release(&line);
  if (status == ST_OK) st_view_select(indices, 1, 0);
  return status;
}

/* Makes `indices` own what an entry names. Release it also after a failure. */
static st_status read_entry(st_engine *engine, const st_tensor *tensor, const st_key_entry *entry,
                            st_tensor *indices, st_numbering *numbering) {
  const st_tensor *given = entry->tensor;
  ST_TRY(st_check_pair(engine, tensor, given));
  if (given->dtype == ST_BOOL) return find_true_places(engine, tensor, entry, indices, numbering);
  ST_TRY(st_number_indices(engine, given, tensor->shape.lengths[entry->axis], numbering));
  return st_dense(engine, given, given->dtype, st_tensor_device(tensor), indices);
}

/* Sets the flat key's indices and numbering from those of the entries, which `parts` holds. */
static st_status join_entries(st_engine *engine, const st_tensor *tensor, const st_index_key *key,
                              st_tensor *parts, st_flat_key *flat) {
  st_expression storage, *expression = &storage;
  st_expression_begin(expression, engine);
  const st_tensor *inputs[ST_MAX_NDIM];
  st_term place = {0};
  flat->numbering = (st_numbering){1, 0, false};
  for (int i = 0; i < key->count; i++) {
    st_numbering numbering;
    ST_TRY(read_entry(engine, tensor, &key->entries[i], &parts[i], &numbering));
    ST_TRY(st_check_indices(engine, &parts[i], numbering, key->entries[i].named_axis));
    inputs[i] = &parts[i];
    st_term own = st_expression_unbounded_places(expression, parts[i].dtype, numbering);
    st_term length = st_expression_number(expression, st_integer(numbering.length));
    place = i == 0 ? own : ST_APPLY(expression, ST_OP_FMA, place, length, own);
    flat->numbering.length *= numbering.length;
  }
  st_expression_store(expression, place);
  return st_evaluate(engine, expression, &(st_arguments){.inputs = inputs}, &flat->indices);
}

st_status st_flatten_key(st_engine *engine, const st_tensor *tensor, const st_index_key *key,
                         st_flat_key *flat) {
  st_tensor parts[ST_MAX_NDIM];
  for (int i = 0; i < key->count; i++) parts[i] = (st_tensor){0};
  st_status status = key->count == 1
                         ? read_entry(engine, tensor, key->entries, parts, &flat->numbering)
                         : join_entries(engine, tensor, key, parts, flat);
  if (status == ST_OK && key->count == 1) st_tensor_share(&flat->indices, parts);
  for (int i = 0; i < key->count; i++) st_tensor_release(&parts[i]);
  ST_TRY(status);

  int order[ST_MAX_NDIM], count = 0;
  st_axes selected = 0;
  for (const st_key_entry *entry = key->entries; entry < key->entries + key->count; entry++)
    for (int axis = entry->axis; axis < entry->axis + st_axes_selected(entry->tensor); axis++) {
      order[count++] = axis;
      selected |= (st_axes)1 << axis;
    }
  flat->view = *tensor;
  flat->is_checked = key->count > 1;
  flat->named_axis = key->entries[0].named_axis;
  flat->has_lines = false;
  flat->span = (st_span){key->goes_first ? 0 : key->entries[0].axis, count};
  if (!key->goes_first) return ST_OK;
  for (int axis = 0; axis < tensor->shape.ndim; axis++)
    if (!(selected >> axis & 1)) order[count++] = axis;
  st_view_permute(&flat->view, order);
  return ST_OK;
}

/* Gives the shape to which the indices broadcast. */
static st_status match_other_axes(st_engine *engine, const st_shape *own, const st_shape *given,
                                  int axis, st_shape *shape) {
  bool matches = given->ndim == own->ndim;
  shape->ndim = own->ndim;
  for (int i = 0; matches && i < own->ndim; i++) {
    bool is_given = i == axis || own->lengths[i] == 1;
    shape->lengths[i] = is_given ? given->lengths[i] : own->lengths[i];
    matches = given->lengths[i] == shape->lengths[i] || given->lengths[i] == 1;
  }
  if (matches) return ST_OK;
  return st_refuse(engine, "indices of shape %s do not match shape %s on the axes other than %d",
                   st_shape_text(given).text, st_shape_text(own).text, axis + 1);
}

static st_status find_lines(st_engine *engine, const st_tensor *indices, int axis,
                            const st_shape *shape, st_flat_key *flat) {
  const st_tensor *tensor = &flat->view;
  st_index_lines *lines = &flat->lines;
  int count = 0;
  for (int i = 0; i < shape->ndim; i++) {
    if (shape->lengths[i] == 1 && (count > 0 || i + 1 < shape->ndim)) continue;
    lines->shape.lengths[count] = shape->lengths[i];
    lines->strides[count++] = i == axis || tensor->shape.lengths[i] == 1 ? 0 : tensor->strides[i];
  }
  lines->shape.ndim = count;
  lines->step = tensor->strides[axis];
  st_tensor spread = *indices;
  ST_TRY(st_view_broadcast(engine, &spread, shape));
  return st_dense(engine, &spread, spread.dtype, st_tensor_device(tensor), &flat->indices);
}

/* Checks the dense indices, and adds to each the row-major place at which its line starts. */
static st_status add_line_starts(st_engine *engine, const st_tensor *indices, int axis,
                                 const st_shape *shape, st_flat_key *flat) {
  ST_TRY(st_check_indices(engine, indices, flat->numbering, axis));
  const st_shape *own = &flat->view.shape;
  st_tensor starts = st_index_tensor(ST_INT64, shape, st_all_axes(shape->ndim), 0);
  st_dense_strides(own, 1, starts.strides);
  st_number step = st_integer(starts.strides[axis]);
  for (int i = 0; i < own->ndim; i++)
    if (i == axis || own->lengths[i] == 1) starts.strides[i] = 0;
  st_expression storage, *expression = &storage;
  st_expression_begin(expression, engine);
  st_term place = st_expression_unbounded_places(expression, indices->dtype, flat->numbering);
  st_term start = st_expression_index(expression, ST_INT64);
  st_expression_store(expression, ST_APPLY(expression, ST_OP_FMA, place,
                                           st_expression_number(expression, step), start));
  flat->numbering = (st_numbering){st_shape_size(own), 0, false};
  st_arguments arguments = {.inputs = (const st_tensor *[]){indices, &starts}};
  return st_evaluate(engine, expression, &arguments, &flat->indices);
}

st_status st_key_along(st_engine *engine, const st_tensor *tensor, const st_tensor *indices,
                       int axis, st_flat_key *flat) {
  ST_TRY(st_check_pair(engine, tensor, indices));
  ST_TRY(st_number_indices(engine, indices, tensor->shape.lengths[axis], &flat->numbering));
  st_shape shape;
  ST_TRY(match_other_axes(engine, &tensor->shape, &indices->shape, axis, &shape));
  ST_TRY(st_shape_check(engine, &shape, sizeof(int64_t)));
  flat->view = *tensor;
  flat->span = (st_span){0, shape.ndim};
  flat->named_axis = axis;
  flat->has_lines =
      st_tensor_backend(tensor)->follows_lines && !tensor->chain && st_shape_size(&shape) > 0;
  flat->is_checked = !flat->has_lines;
  if (flat->has_lines) return find_lines(engine, indices, axis, &shape, flat);
  st_tensor dense;
  ST_TRY(st_dense(engine, indices, indices->dtype, st_tensor_device(tensor), &dense));
  st_status status = add_line_starts(engine, &dense, axis, &shape, flat);
  st_tensor_release(&dense);
  return status;
}
