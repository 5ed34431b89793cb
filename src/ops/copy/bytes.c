#include "ops/copy/bytes.h"

#include "core/overlap.h"
#include "core/view.h"
#include "ops/copy/copy.h"

bool st_raw_extent(const st_raw_array *array, int64_t *low, int64_t *high) {
  *low = *high = 0;
  if (st_shape_size(&array->shape) == 0) return true;
  st_embedding bytes = {.lengths = array->shape};
  for (int axis = 0; axis < array->shape.ndim; axis++)
    bytes.coefficients[axis] = array->strides[axis];
  return st_embedding_reach(&bytes, low, high) &&
         !__builtin_add_overflow(*high, st_itemsize(array->dtype), high);
}

/* One box of a prefix: elements of `source` that go to dense bytes from `offset` on. */
typedef struct {
  st_loop_operand source;
  st_shape shape;
  st_storage *target;
  int64_t offset;
} box;

static st_status copy_box(st_engine *engine, const box *part) {
  if (st_shape_size(&part->shape) == 0) return ST_OK;
  st_loop loop;
  st_loop_begin(&loop, &part->shape, 0);
  st_loop_operand *target = &loop.operands[loop.count++];
  *target = (st_loop_operand){
      .storage = part->target, .itemsize = part->source.itemsize, .offset = part->offset};
  st_dense_strides(&part->shape, target->itemsize, target->strides);
  loop.operands[loop.count++] = part->source;
  st_loop_plan(&loop);
  return st_backend_of(part->target->device)->copy(engine, &loop);
}

/* Copies the first bytes of the element at the start of `part`. */
static st_status copy_fragment(st_engine *engine, box part, int64_t bytes) {
  int64_t size = part.source.itemsize;
  if (part.source.chain) {
    st_run run = st_chain_follow(part.source.chain,
                                 (st_run){.start = part.source.offset / size, .count = 1});
    if (run.fill)
      return st_backend_of(part.target->device)
          ->upload(engine, part.target, part.offset, run.fill, bytes);
    part.source.offset = run.start * size;
    part.source.chain = NULL;
  }
  part.source.itemsize = part.source.strides[0] = 1;
  part.shape = (st_shape){1, {bytes}};
  return copy_box(engine, &part);
}

/* A prefix in row-major order is a few whole rows of the first axis, then a few of the second
   within the next one, and so on. Nothing past it is read. */
static st_status copy_prefix(st_engine *engine, box part, int64_t bytes) {
  int64_t slab = st_shape_size(&part.shape) * part.source.itemsize;
  if (bytes == slab) return copy_box(engine, &part);
  for (int axis = 0; axis < part.shape.ndim && bytes > 0; axis++) {
    slab /= part.shape.lengths[axis];
    int64_t whole = bytes / slab;
    part.shape.lengths[axis] = whole;
    ST_TRY(copy_box(engine, &part));
    part.shape.lengths[axis] = 1;
    part.source.offset += whole * part.source.strides[axis];
    part.offset += whole * slab;
    bytes -= whole * slab;
  }
  return bytes > 0 ? copy_fragment(engine, part, bytes) : ST_OK;
}

st_status st_gather_raw(st_engine *engine, const st_raw_array *array, char *to, int64_t bytes) {
  st_storage source = {.data = (char *)array->data}, target = {.data = to};
  box whole = {
      {.storage = &source, .itemsize = st_itemsize(array->dtype)}, array->shape, &target, 0};
  for (int axis = 0; axis < array->shape.ndim; axis++)
    whole.source.strides[axis] = array->shape.lengths[axis] > 1 ? array->strides[axis] : 0;
  return copy_prefix(engine, whole, bytes);
}

static st_status gather_tensor(st_engine *engine, const st_tensor *source, st_storage *target,
                               int64_t offset, int64_t bytes) {
  st_note_traffic(engine, target->device, bytes);
  st_note_traffic(engine, target->device, bytes);
  st_loop loop;
  st_loop_begin(&loop, &source->shape, 0);
  st_loop_add(&loop, source);
  return copy_prefix(engine, (box){loop.operands[0], source->shape, target, offset}, bytes);
}

/* Copies the first bytes of `source` into a new uint8 tensor on its device. */
static st_status gather_new(st_engine *engine, const st_tensor *source, int64_t bytes,
                            st_tensor *result) {
  ST_TRY(st_create(engine, ST_UINT8, &(st_shape){1, {bytes}}, st_tensor_device(source), result));
  return st_keep_if_ok(gather_tensor(engine, source, result->storage, 0, bytes), result);
}

st_status st_to_bytes(st_engine *engine, const st_tensor *source, char *to, int64_t bytes) {
  ST_TRY(st_tensor_check(engine, source));
  if (bytes == 0) return ST_OK;
  if (st_is_on_host(source))
    return gather_tensor(engine, source, &(st_storage){.data = to}, 0, bytes);
  const st_backend *backend = st_tensor_backend(source);
  if (st_tensor_is_contiguous(source))
    return backend->download(engine, source->storage, source->offset * st_itemsize(source->dtype),
                             to, bytes);
  st_tensor dense;
  ST_TRY(gather_new(engine, source, bytes, &dense));
  st_status status = backend->download(engine, dense.storage, 0, to, bytes);
  st_tensor_release(&dense);
  return status;
}

st_status st_copy_to(st_engine *engine, const st_tensor *source, const st_tensor *target,
                     int64_t limit, int64_t *written) {
  ST_TRY(st_tensor_check(engine, source));
  ST_TRY(st_tensor_check_writable(engine, target));
  ST_TRY(st_check_device(engine, target, st_tensor_device(source)));
  if (!st_tensor_is_contiguous(target))
    return st_refuse(engine, "the destination must be contiguous, but shape %s has strides %s",
                     st_shape_text(&target->shape).text,
                     st_list_text(target->strides, target->shape.ndim).text);
  *written = st_min(st_min(limit, st_tensor_bytes(target)), st_tensor_bytes(source));
  if (*written == 0) return ST_OK;
  int64_t offset = target->offset * st_itemsize(target->dtype);
  /* Only the host moves whole elements to where they are not aligned. */
  bool is_misaligned = !st_is_on_host(target) && offset % st_itemsize(source->dtype) != 0;
  if (!is_misaligned && !st_may_overlap(source, target))
    return gather_tensor(engine, source, target->storage, offset, *written);
  st_tensor dense;
  ST_TRY(gather_new(engine, source, *written, &dense));
  st_status status = gather_tensor(engine, &dense, target->storage, offset, *written);
  st_tensor_release(&dense);
  return status;
}
