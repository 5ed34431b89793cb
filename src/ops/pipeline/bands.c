#include "ops/pipeline/bands.h"

#include "expr/pipeline/region.h"
#include "ops/copy/copy.h"
#include "ops/math/math.h"
#include "ops/pipeline/stage_run.h"

enum { ENOUGH_ITEMS = 32, MOST_TOTALS = 64 << 10 };

static int64_t total_count(const st_stage *root) {
  st_shape kept = st_shape_reduced(root->extent, root->lines, true);
  return st_shape_size(&kept);
}

int64_t st_wanted_bands(const st_stage *root, int64_t groups) {
  return st_clamp(MOST_TOTALS / total_count(root), 1, st_divide_up(ENOUGH_ITEMS, groups));
}

/* A band adds its tiles in order, so float32 sums are kept in float64. Totals that are too many for
   that are kept in the output itself. */
static st_status open_totals(st_engine *engine, const st_bands *bands, const st_value *output,
                             st_tensor *totals) {
  int64_t count = total_count(bands->root);
  bool is_sum = st_part_dtype(output->dtype) == ST_FLOAT32 && output->operation == ST_OP_ADD;
  if (count > MOST_TOTALS)
    st_tensor_share(totals, st_frame_tensor(bands->frame, output));
  else
    ST_TRY(st_create(engine, is_sum ? st_promote(output->dtype, ST_FLOAT64) : output->dtype,
                     &(st_shape){2, {bands->count, count}}, NULL, totals));
  st_element identity = st_fold_identity(output->operation, totals->dtype);
  return st_fill(engine, totals, st_element_load(totals->dtype, &identity));
}

/* Returns a borrowed view of one band's totals, in the shape of their output. */
static st_tensor band_of(const st_bands *bands, int output, int64_t band) {
  st_tensor view = bands->totals[output];
  if (total_count(bands->root) > MOST_TOTALS) return view;
  st_view_select(&view, 0, band);
  st_view_reshape(&view, bands->root->outputs[output]->shape);
  return view;
}

/* Returns whether some tile's totals lie in short runs with gaps. Kernels read a little past such a
   run, where the totals of another thread's tile are. */
static bool has_short_runs(const st_stage *root, const st_shape *tile) {
  int64_t inner = 1;
  for (int axis = tile->ndim - 1; axis >= 0; axis--) {
    if (st_has_axis(root->lines, axis)) continue;
    const int64_t length = root->extent->lengths[axis], cut = tile->lengths[axis];
    if (cut < length)
      return length * inner < total_count(root) &&
             ((length - 1) % cut + 1) * inner <= ST_CACHE_LINE;
    inner *= length;
  }
  return false;
}

st_status st_open_bands(st_engine *engine, const st_frame *frame, const st_pass *pass,
                        int64_t count, st_bands *bands) {
  const st_stage *root = pass->members[0].stage;
  bands->takes_turns = has_short_runs(root, &pass->tile);
  st_mutex_init(&bands->turn);
  bands->frame = frame;
  bands->root = root;
  bands->count = count;
  for (int i = 0; i < root->output_count; i++) bands->totals[i] = (st_tensor){0};
  for (int i = 0; i < root->output_count; i++)
    if (root->outputs[i]->kind == ST_VALUE_TOTAL)
      ST_TRY(open_totals(engine, bands, root->outputs[i], &bands->totals[i]));
  return ST_OK;
}

static st_status update(st_engine *engine, st_operation operation, const st_tensor *target,
                        st_operand operand) {
  st_tensor unused;
  return st_apply(engine, operation, (st_operand[]){{.tensor = target}, operand},
                  &(st_math_settings){.dtype = ST_NO_DTYPE, .out = target}, &unused);
}

st_status st_add_to_band(st_engine *engine, st_bands *bands, int64_t band, const st_box *tile,
                         const st_tensor *buffers) {
  for (int i = 0; i < bands->root->output_count; i++) {
    const st_value *output = bands->root->outputs[i];
    if (output->kind != ST_VALUE_TOTAL) continue;
    st_box box;
    st_output_box(output, tile, &box);
    st_tensor whole = band_of(bands, i, band), running, fresh;
    st_view_box(&whole, &box, &running);
    st_view_box(&buffers[i], &box, &fresh);
    if (bands->takes_turns) st_mutex_lock(&bands->turn);
    const st_status status =
        update(engine, output->operation, &running, (st_operand){.tensor = &fresh});
    if (bands->takes_turns) st_mutex_unlock(&bands->turn);
    ST_TRY(status);
  }
  return ST_OK;
}

static st_status finish_output(st_engine *engine, const st_bands *bands, int index) {
  const st_value *output = bands->root->outputs[index];
  st_tensor first = band_of(bands, index, 0);
  for (int64_t band = 1; band < bands->count; band++) {
    st_tensor later = band_of(bands, index, band);
    ST_TRY(update(engine, output->operation, &first, (st_operand){.tensor = &later}));
  }
  int64_t count = st_shape_size(bands->root->extent) / total_count(bands->root);
  if (output->fold->divides)
    ST_TRY(update(engine, ST_OP_DIV, &first, (st_operand){.number = st_integer(count)}));
  return st_assign(engine, st_frame_tensor(bands->frame, output), &first);
}

st_status st_close_bands(st_engine *engine, st_bands *bands, st_status status) {
  for (int i = 0; i < bands->root->output_count; i++) {
    if (status == ST_OK && bands->totals[i].storage) status = finish_output(engine, bands, i);
    st_tensor_release(&bands->totals[i]);
  }
  st_mutex_destroy(&bands->turn);
  return status;
}
