/* A graph holds the values that a fused function computes, each with its dtype and shape. It lies
   above expressions: it also has views, reductions at any point, and any number of steps.

   Building does not stop at a failure. The first one is kept in `status`, and the functions then
   return a value that is safe to build on. Equal values are built once. */
#ifndef ST_EXPR_GRAPH_GRAPH_H
#define ST_EXPR_GRAPH_GRAPH_H

#include "core/axes.h"
#include "core/view.h"
#include "expr/graph/arena.h"
#include "expr/graph/index_map.h"
#include "expr/operation.h"

enum { ST_MAX_VALUES = 1 << 19, ST_MAX_GRAPH_RESULTS = 128, ST_MAX_JOINED = 1 << 15 };
enum { ST_MOST_WEIGHT = UINT8_MAX };

/* Each comment says what the operands are, and what `index` or the detail holds. */
typedef enum {
  /* Lua numbers, which have no shape. */
  ST_VALUE_ARGUMENT,   /* the index among the arguments that are numbers */
  ST_VALUE_LITERAL,    /* the index has its bits; `imag` too, if it is complex */
  ST_VALUE_ARITHMETIC, /* Lua's operator for `operation`, on two numbers */
  ST_VALUE_ITEM,       /* the one element of a tensor */

  /* Tensors. */
  ST_VALUE_INPUT,    /* the index among the arguments that are tensors */
  ST_VALUE_CONSTANT, /* `constant` */
  ST_VALUE_SCALAR,   /* a number in a real dtype, with rank 0; the index is its st_scalar_role */
  ST_VALUE_MAP,      /* `operation` on operands that broadcast; ST_OP_NONE copies */
  ST_VALUE_SPREAD,   /* the first operand, broadcast against the others */
  ST_VALUE_FOLD,     /* `fold`: a reduction as a script gives it, of a value and any `kept` mask */
  ST_VALUE_TOTAL,    /* `fold`: the same once simplified, which keeps its axes and its dtype */
  ST_VALUE_VIEW,     /* `map` of a source, which is never a view itself */
  ST_VALUE_LAYOUT,   /* `layout`: a view of a dense source that no map describes, or a bitcast */
  ST_VALUE_PAD,      /* `padding` around a source */
  ST_VALUE_JOIN,     /* operands of one dtype, concatenated along the axis in the index */
  ST_VALUE_ALONG,    /* `along`: a function of lines, which keeps their axes; then any mean */
  ST_VALUE_LOOKUP,   /* of unsigned values, in a table */

  /* Any other function is called through Lua. */
  ST_VALUE_CALL,     /* on its tensors; the index names the function and its other arguments */
  ST_VALUE_RETURNED, /* the tensor or number that a call returns at the index */
} st_value_kind;

typedef enum {
  ST_ALONG_VAR,
  ST_ALONG_STD,
  ST_ALONG_ARGMIN,
  ST_ALONG_ARGMAX,
  ST_ALONG_SOFTMAX,
  ST_ALONG_CUMSUM,
  ST_ALONG_CUMPROD,
  ST_ALONG_CUMMIN,
  ST_ALONG_CUMMAX,
} st_along_function;

/* Details are interned, so their padding and unused entries must be zeros. */
typedef struct {
  st_axis_list given;
  st_axes axes; /* what `given` means for the operand's rank */
  bool keepdims, needs_elements, divides;
} st_fold_detail;

typedef struct {
  st_along_function function;
  st_axes axes;
  st_dtype dtype; /* to compute in, or ST_NO_DTYPE */
  bool skipnan;
  double ddof;
} st_along_detail;

typedef struct {
  int64_t offset, strides[ST_MAX_NDIM];
} st_layout_detail;

/* Every element is a whole number within these, unless they are the limits of int32. */
typedef struct {
  int32_t least, most;
} st_range;

typedef struct st_value {
  /* These follow from the rest. */
  int id;           /* its place in the graph, which is after those of its operands */
  uint8_t weight;   /* the cost of the tree of element-wise operations that ends in it, capped */
  uint8_t leaves;   /* the tensors of more than a few elements that it reads, capped */
  bool is_uniform;  /* true if it is the same everywhere, or a number that no tensor affects */
  bool has_windows; /* true if such a tree reads a view whose windows overlap */
  st_axes varying;  /* the axes, counted from the last, along which it broadcasts no tensor */
  st_range range;

  _Alignas(8) uint8_t kind; /* st_value_kind */
  uint8_t dtype;            /* st_dtype; for a number it is the default one of its kind */
  uint16_t operation;       /* st_operation */
  int count;
  const st_shape *shape; /* NULL unless it is a tensor */
  int64_t index;
  union {
    const void *detail;
    const double *imag;
    const st_tensor *constant; /* dense, and on the CPU */
    const st_fold_detail *fold;
    const st_index_map *map;
    const st_layout_detail *layout;
    const st_padding *padding;
    const st_along_detail *along;
  };
  const struct st_value *operands[];
} st_value;

/* A tensor result may have another shape than its value, but has the same elements in order. */
typedef struct {
  const st_value *value;
  const st_shape *shape;
} st_graph_result;

typedef struct {
  st_arena arena;
  st_status status;
  int count, capacity;
  const st_value **values;
  struct st_held_constant *constants;
  int input_count, argument_count, result_count;
  st_graph_result results[ST_MAX_GRAPH_RESULTS];
} st_graph;

void st_graph_open(st_graph *graph, st_engine *engine);

/* This is safe to call twice, and after the engine has closed. */
void st_graph_close(st_graph *graph);

/* Keeps the first failure. Returns a value that is safe to build on. */
const st_value *st_graph_fail(st_graph *graph, st_status status);

/* Returns the graph's copy of a detail, or NULL after a failure. */
const void *st_graph_intern(st_graph *graph, const void *detail, size_t bytes);

/* Adds a value with the fields of `model` from `kind` on, whose detail must be the graph's own. It
   checks nothing but the size of the shape. */
const st_value *st_graph_add(st_graph *graph, const st_value *model,
                             const st_value *const *operands);

/* Inputs and arguments are each numbered in the order in which they are made, and come before any
   other value. */
const st_value *st_graph_input(st_graph *graph, st_dtype dtype, const st_shape *shape);
const st_value *st_graph_argument(st_graph *graph, st_kind kind);

const st_value *st_graph_literal(st_graph *graph, st_number number);
st_number st_literal_number(const st_value *literal);

/* Converts a number to a dtype, which it must fit. */
const st_value *st_graph_scalar(st_graph *graph, const st_value *number, st_dtype dtype);
const st_value *st_graph_real(st_graph *graph, double number, st_dtype dtype);

/* Shares a dense tensor on the CPU, which must not change afterwards. */
const st_value *st_graph_constant(st_graph *graph, const st_tensor *tensor);

/* Adds one operation, with no promotion: the operands already have the dtype of its kernel. */
const st_value *st_graph_map(st_graph *graph, st_operation operation,
                             const st_value *const *operands);
#define ST_MAP(graph, operation, ...) \
  st_graph_map(graph, operation, (const st_value *const[ST_MAX_ARITY]){__VA_ARGS__})

/* `tag` tells apart copies of one value that must not be merged. */
const st_value *st_graph_copy(st_graph *graph, const st_value *value, int tag);

/* Does what st_graph_add does, but the shape is the one that its operands broadcast to. */
const st_value *st_graph_broadcast(st_graph *graph, const st_value *model,
                                   const st_value *const *operands);

/* Resolves the given axes, and refuses a fold that needs elements and has none. */
const st_value *st_graph_fold(st_graph *graph, const st_value *model, st_fold_detail fold,
                              const st_value *const *operands);

const st_value *st_graph_view(st_graph *graph, const st_value *source, const st_shape *shape,
                              const st_index_map *map);

/* Adds the value that `view` has if it is a view of a dense tensor that holds `source`. */
const st_value *st_graph_strided(st_graph *graph, const st_value *source, const st_tensor *view);

const st_value *st_graph_reshape(st_graph *graph, const st_value *source, const st_shape *shape);

/* Returns whether a view or a layout has all of its source's elements, in their order. */
bool st_is_reshape(const st_value *value);

/* Adds a layout that changes nothing, so that all of `source` is in dense memory. */
const st_value *st_graph_dense(st_graph *graph, const st_value *source);

/* The padding must have passed st_view_pad. */
const st_value *st_graph_pad(st_graph *graph, const st_value *source, const st_padding *padding);

/* Marks, by id, the values that the results need. Returns NULL if memory runs out. */
bool *st_find_needed(const st_graph *graph, st_arena *arena);

/* Returns the most operands that any one value has. */
int st_most_operands(const st_graph *graph);

/* Returns whether a value is among the first `count` results. */
bool st_is_result(const st_graph *graph, const st_value *value, int count);

static inline int64_t st_value_size(const st_value *value) {
  return st_shape_size(value->shape);
}

static inline int64_t st_value_bytes(const st_value *value) {
  return st_value_size(value) * st_itemsize(value->dtype);
}

#endif
