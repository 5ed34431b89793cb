#include "ops/pipeline/stage_run.h"

#include "core/read_ahead.h"
#include "expr/pipeline/region.h"
#include "ops/copy/copy.h"
#include "ops/copy/join.h"
#include "ops/index/select.h"
#include "ops/pipeline/recording.h"
#include "ops/product/network.h"
#include "ops/reduce/reduce.h"
#include "ops/reduce/scan.h"

void st_view_box(const st_tensor *whole, const st_box *box, st_tensor *part) {
  part->storage = whole->storage;
  part->chain = NULL;
  part->dtype = whole->dtype;
  part->readonly = false;
  part->offset = whole->offset;
  part->shape.ndim = whole->shape.ndim;
  for (int axis = 0; axis < whole->shape.ndim; axis++) {
    part->shape.lengths[axis] = box->shape.lengths[axis];
    part->strides[axis] = whole->strides[axis];
    part->offset += box->start[axis] * whole->strides[axis];
  }
}

static void view_load(const st_stage_run *run, int index, const st_box *box, st_tensor *view) {
  const st_load *load = &run->member->stage->loads[index];
  st_source source = run->member->sources[index];
  st_view_through(source.member ? &run->buffers[source.member][source.output]
                                : st_frame_tensor(run->frame, load->value),
                  load->map, box, view);
  if (run->engine->read_ahead && !source.member) st_note_access(run->engine->read_ahead, view);
}

static void view_target(const st_stage_run *run, int output, const st_box *box, st_tensor *view) {
  st_box part;
  st_output_box(run->member->stage->outputs[output], box, &part);
  st_view_box(run->targets[output], &part, view);
  if (run->engine->read_ahead && !run->has_buffered_outputs && !run->streams)
    st_note_access(run->engine->read_ahead, view);
}

typedef struct {
  st_evaluation evaluation;
  const st_stage_run *run;
} program_call;

static void build_program(const st_evaluation *evaluation, st_expression *expression) {
  const st_stage_run *run = ((const program_call *)evaluation)->run;
  const st_stage_program *program = run->member->stage->program;
  expression->node_count = program->node_count;
  expression->input_count = evaluation->input_count;
  expression->scalar_count = expression->number_count = program->scalar_count;
  for (int i = 0; i < program->node_count; i++) {
    st_node node = expression->nodes[i] = program->nodes[i];
    if (node.operation != ST_OP_SCALAR) continue;
    int16_t number = node.operands[0];
    expression->scalars[number] = (st_scalar_source){number, node.dtype, (uint8_t)node.operands[1]};
    expression->numbers[number] = evaluation->numbers[number];
    expression->origins[number] = ST_VARIABLE;
    expression->nodes[i].operands[1] = 0;
  }
  for (int i = 0; i < program->output_count; i++) {
    int16_t node = program->outputs[i].node;
    /* Each input has the shape of the box, so the first one gives every output its shape. */
    st_term value = {.node = node, .dtype = program->nodes[node].dtype, .inputs = 1};
    st_output output = {.value = value,
                        .fold = program->outputs[i].fold,
                        .dtype = value.dtype,
                        .keepdims = true,
                        .divides = program->outputs[i].divides && !run->leaves_undivided};
    st_expression_output(expression, &output);
  }
}

/* Returns whether nothing next to a box of a buffer has to last. The borders of a pad are written
   after its middle, but constant ones only once. */
static bool may_widen(const st_stage_run *run, const st_box *box) {
  const st_stage *stage = run->member->stage;
  if (!run->has_buffered_outputs || stage->kind != ST_STAGE_PAD) return run->has_buffered_outputs;
  const st_padding *padding = stage->value->padding;
  for (int axis = 0; axis < box->shape.ndim; axis++) {
    const int64_t start = box->start[axis] - padding->before[axis];
    const int64_t end = start + box->shape.lengths[axis], length = stage->domain->lengths[axis];
    if (start < 0 || end > length) return false;
    if (padding->mode == ST_PAD_CONSTANT && axis != run->member->pace.axis &&
        ((start == 0 && padding->before[axis] > 0) || (end == length && padding->after[axis] > 0)))
      return false;
  }
  return true;
}

/* Runs the program on a box of its domain, with `directions[axis]` between neighbours if that is
   given. The results go to the box `target`, of the same shape. */
static st_status run_program(const st_stage_run *run, const st_box *box, const int64_t *directions,
                             const st_box *target) {
  const st_stage *stage = run->member->stage;
  const st_stage_program *program = stage->program;
  st_tensor views[ST_MAX_OPERANDS];
  const st_tensor *tensors[ST_MAX_OPERANDS];
  int outputs = stage->output_count, inputs = (int)st_max(stage->load_count, 1);
  for (int i = 0; i < outputs + inputs; i++) tensors[i] = &views[i];
  for (int i = 0; i < outputs; i++) view_target(run, i, target, &views[i]);
  for (int i = 0; i < stage->load_count; i++) {
    view_load(run, i, box, &views[outputs + i]);
    for (int axis = 0; directions && axis < box->shape.ndim; axis++)
      views[outputs + i].strides[axis] *= directions[axis];
  }
  /* A program with no load still needs an input for its shape, which it never reads. */
  if (stage->load_count == 0)
    st_view_through(&views[0], &(st_index_map){.ndim = box->shape.ndim}, box, &views[outputs]);
  st_number numbers[ST_MAX_SCALARS];
  for (int i = 0; i < program->scalar_count; i++)
    numbers[i] = st_frame_number(run->frame, stage->numbers[i]);
  bool folds = false;
  for (int i = 0; i < outputs; i++) folds |= program->outputs[i].fold != ST_OP_NONE;
  st_axis_list axes = st_list_of_axes(stage->lines);
  uint64_t name = program->name << 2 | (uint64_t)run->streams << 1 | run->leaves_undivided;
  program_call self = {{.name = name << ST_NAME_SOURCE_BITS | ST_NAMED_BY_STAGE,
                        .build = build_program,
                        .input_count = inputs,
                        .output_count = outputs,
                        .is_elementwise = !folds,
                        .streams = run->streams,
                        .number_count = program->scalar_count,
                        .numbers = numbers,
                        .arguments = {tensors + outputs, tensors, .axes = folds ? &axes : NULL}},
                       run};
  st_tensor unused[ST_MAX_OUTPUTS];
  ST_TRY(st_run_evaluation(run->engine, &self.evaluation, unused));
  return run->recording ? st_record_program(run, views, numbers, may_widen(run, target)) : ST_OK;
}

st_status st_fold_terms(const st_stage_run *run, int output, const st_tensor *terms,
                        const st_box *box) {
  const st_value *total = run->member->stage->outputs[output];
  st_tensor source, target, unused;
  st_view_box(terms, box, &source);
  view_target(run, output, box, &target);
  st_expression expression;
  st_expression_begin(&expression, run->engine);
  const st_term value = st_expression_input(&expression, source.dtype);
  st_expression_output(&expression,
                       &(st_output){.value = st_expression_cast(&expression, value, total->dtype),
                                    .fold = total->operation,
                                    .dtype = total->dtype,
                                    .keepdims = true,
                                    .divides = total->fold->divides && !run->leaves_undivided});
  const st_axis_list axes = st_list_of_axes(run->member->stage->lines);
  const st_tensor *input = &source, *out = &target;
  return st_evaluate(run->engine, &expression, &(st_arguments){&input, &out, .axes = &axes},
                     &unused);
}

/* A piece of a pad is a box of the target, and where in the source that starts and how it goes on.
 */
typedef struct {
  st_box target, source;
  int64_t directions[ST_MAX_NDIM];
} pad_piece;

/* Fills a border by copying the constant, or else the elements that `middle` has just got. Returns
   false in `is_done` if those are not all there. */
static st_status copy_border(const st_stage_run *run, const st_box *border, int axis,
                             const st_pad_span *span, const st_pad_span *middle, bool *is_done) {
  const st_value *pad = run->member->stage->value;
  st_tensor target, source;
  st_storage storage;
  view_target(run, 0, border, &target);
  int64_t first = span->source + pad->padding->before[axis];
  int64_t last = first + span->step * (span->length - 1);
  *is_done = true;
  if (pad->padding->mode == ST_PAD_CONSTANT) {
    source = st_tensor_over(&storage, &pad->padding->fill, pad->dtype, &(st_shape){0});
  } else if (!middle->is_border && st_min(first, last) >= middle->start &&
             st_max(first, last) < middle->start + middle->length) {
    source = target;
    source.offset += (first - span->start) * source.strides[axis];
    source.strides[axis] *= span->step;
  } else {
    *is_done = false;
    return ST_OK;
  }
  ST_TRY(st_copy_elements(run->engine, &target, &source));
  /* Each row of a ring has its constant border by now. */
  const bool stays = pad->padding->mode == ST_PAD_CONSTANT && run->has_buffered_outputs;
  return run->recording && !stays ? st_record_copy(run, &target, &source) : ST_OK;
}

/* The axes before `axis` are each within one span already. */
static st_status run_pad(const st_stage_run *run, pad_piece *piece, int axis) {
  if (axis == piece->target.shape.ndim)
    return run_program(run, &piece->source, piece->directions, &piece->target);
  st_pad_span spans[3];
  int count = st_cut_padded(run->member->stage->value, &piece->target, axis, spans);
  int64_t start = piece->target.start[axis], length = piece->target.shape.lengths[axis];
  for (const st_pad_span *span = spans; span < spans + count; span++) {
    piece->target.start[axis] = span->start;
    piece->source.start[axis] = span->source;
    piece->target.shape.lengths[axis] = piece->source.shape.lengths[axis] = span->length;
    piece->directions[axis] = span->step;
    bool is_done = false;
    if (span->is_border) ST_TRY(copy_border(run, &piece->target, axis, span, spans, &is_done));
    if (!is_done) ST_TRY(run_pad(run, piece, axis + 1));
  }
  piece->target.start[axis] = start;
  piece->target.shape.lengths[axis] = length;
  return ST_OK;
}

/* Channels go to st_join together, since it can interleave them in one pass. */
static st_status run_join(const st_stage_run *run, const st_box *box) {
  enum { MOST_CHANNELS = 4 };
  const st_value *join = run->member->stage->value;
  int axis = (int)join->index, count = 0;
  st_tensor whole, parts[MOST_CHANNELS];
  view_target(run, 0, box, &whole);
  bool is_interleaved = join->count <= MOST_CHANNELS && axis == box->shape.ndim - 1 &&
                        st_tensor_is_contiguous(&whole);
  st_box part = *box;
  int64_t start = box->start[axis];
  for (int i = 0; i < join->count; start -= join->operands[i++]->shape->lengths[axis]) {
    int64_t end = st_min(start + box->shape.lengths[axis], join->operands[i]->shape->lengths[axis]);
    part.start[axis] = st_max(start, 0);
    part.shape.lengths[axis] = end - part.start[axis];
    if (part.shape.lengths[axis] <= 0) continue;
    view_load(run, i, &part, &parts[is_interleaved ? count++ : 0]);
    if (is_interleaved) continue;
    st_tensor place = whole;
    st_view_slice(&place, axis, part.start[axis] - start, part.shape.lengths[axis], 1);
    ST_TRY(st_poll(run->engine));
    ST_TRY(st_assign(run->engine, &place, parts));
  }
  const st_tensor *list[] = {&parts[0], &parts[1], &parts[2], &parts[3]};
  st_tensor unused;
  return count ? st_join(run->engine, &(st_joining){list, count, axis, false}, &whole, &unused)
               : ST_OK;
}

st_status st_apply_along(st_engine *engine, const st_along_detail *along, const st_tensor *source,
                         const st_tensor *mean, const st_tensor *out, st_tensor *result) {
  st_reduce_settings settings = {st_list_of_axes(along->axes),
                                 true,
                                 along->skipnan,
                                 along->dtype,
                                 along->ddof,
                                 out,
                                 ST_OP_NONE,
                                 mean};
  int axis = (int)settings.axes.axes[0] - 1;
  switch (along->function) {
  case ST_ALONG_VAR: return st_reduce(engine, ST_VAR, source, &settings, result);
  case ST_ALONG_STD: return st_reduce(engine, ST_STD, source, &settings, result);
  case ST_ALONG_ARGMIN: return st_reduce(engine, ST_ARGMIN, source, &settings, result);
  case ST_ALONG_ARGMAX: return st_reduce(engine, ST_ARGMAX, source, &settings, result);
  case ST_ALONG_SOFTMAX: return st_softmax(engine, source, axis, out, result);
  case ST_ALONG_CUMSUM: return st_scan(engine, ST_OP_ADD, source, axis, along->dtype, out, result);
  case ST_ALONG_CUMPROD: return st_scan(engine, ST_OP_MUL, source, axis, along->dtype, out, result);
  case ST_ALONG_CUMMIN:
    return st_scan(engine, ST_OP_MINIMUM, source, axis, along->dtype, out, result);
  case ST_ALONG_CUMMAX:
    return st_scan(engine, ST_OP_MAXIMUM, source, axis, along->dtype, out, result);
  }
  __builtin_unreachable();
}

static st_status run_function(const st_stage_run *run, const st_box *box) {
  const st_stage *stage = run->member->stage;
  st_tensor source, table, target, unused;
  view_load(run, 0, box, &source);
  view_target(run, 0, box, &target);
  if (stage->kind == ST_STAGE_ALONG) {
    st_tensor mean;
    const bool has_mean = stage->load_count > 1;
    if (has_mean) view_load(run, 1, box, &mean), mean.shape = target.shape;
    return st_apply_along(run->engine, stage->value->along, &source, has_mean ? &mean : NULL,
                          &target, &unused);
  }
  st_frame_operand(run->frame, stage, 1, &table);
  return st_lookup(run->engine, &table, &source, &target, &unused);
}

st_status st_run_stage(const st_stage_run *run, const st_box *box) {
  switch (run->member->stage->kind) {
  case ST_STAGE_PROGRAM: return run_program(run, box, NULL, box);
  case ST_STAGE_PAD: return run_pad(run, &(pad_piece){.target = *box, .source = *box}, 0);
  case ST_STAGE_JOIN: return run_join(run, box);
  default: return run_function(run, box);
  }
}
