/* Matrix products, convolution, attention, softmax and resizing. ops/common/result.h has the
 * conventions. */
#ifndef ST_OPS_PRODUCT_NETWORK_H
#define ST_OPS_PRODUCT_NETWORK_H

#include "expr/operation.h"
#include "ops/common/result.h"

/* Follows NumPy's matmul: a vector is a row on the left and a column on the right, and leading axes
   broadcast. */
st_status st_matmul(st_engine *engine, const st_tensor *a, const st_tensor *b, const st_tensor *out,
                    st_tensor *result);

/* Follows NumPy's dot: each row of `a` meets each matrix of `b`, and a scalar multiplies. */
st_status st_dot(st_engine *engine, const st_tensor *a, const st_tensor *b, const st_tensor *out,
                 st_tensor *result);

typedef st_status st_product(st_engine *engine, const st_tensor *a, const st_tensor *b,
                             const st_tensor *out, st_tensor *result);

/* Updates `out` with the result of st_matmul or st_dot, by the operation `combine`. */
st_status st_combine_product(st_engine *engine, st_product *product, const st_tensor *a,
                             const st_tensor *b, const st_tensor *out, st_operation combine);

typedef struct {
  st_windowing windowing;
  bool keeps_size; /* Whether to choose the padding so that the result has the images' size. */
  int64_t groups;
  const st_tensor *bias, *out; /* may be NULL */
} st_convolution_settings;

st_status st_conv2d(st_engine *engine, const st_tensor *images, const st_tensor *weights,
                    const st_convolution_settings *settings, st_tensor *result);

st_status st_softmax(st_engine *engine, const st_tensor *source, int axis, const st_tensor *out,
                     st_tensor *result);

/* The logarithm is only a primitive, for a checked source that suits it. st.nn composes the rest.
 */
bool st_log_softmax_suits(const st_tensor *source, int axis);
st_status st_log_softmax(st_engine *engine, const st_tensor *source, int axis, st_tensor *result);

typedef struct {
  bool is_causal;
  const st_tensor *mask, *out; /* may be NULL */
} st_attention_settings;

/* Follows PyTorch's scaled_dot_product_attention. */
st_status st_attention(st_engine *engine, const st_tensor *q, const st_tensor *k,
                       const st_tensor *v, const st_attention_settings *settings,
                       st_tensor *result);

typedef enum {
  ST_RESIZE_LINEAR,
  ST_RESIZE_NEAREST,
  ST_RESIZE_NEAREST_CENTRE,
  ST_RESIZE_AREA,
  ST_RESIZE_CUBIC,
  ST_RESIZE_LANCZOS
} st_resize_mode;

/* `size` is the new height and width. */
st_status st_resize(st_engine *engine, const st_tensor *image, const int64_t *size,
                    st_resize_mode mode, const st_tensor *out, st_tensor *result);

#endif
