/* Launches kernels/float64_bits.cl. */
#include "opencl/groups.h"
#include "opencl/order.h"

extern const char st_kernel_text_binary64[], st_kernel_text_float64_bits[];

enum { ELEMENT_WORK = 16 };

st_status st_opencl_float64_bits(st_engine *engine, const st_tensor *source,
                                 const st_tensor *result) {
  st_kernel_source text = {.files = {st_kernel_text_binary64, st_kernel_text_float64_bits}};
  const st_device_kernel *kernel;
  ST_TRY(st_opencl_kernel(engine, st_tensor_device(source), &text, "to_float64_bits", &kernel));
  int64_t count = st_tensor_size(source);
  st_launch_grid grid = st_item_grid(kernel, count, ELEMENT_WORK);
  return ST_LAUNCH(engine, kernel, &grid, ST_BUFFER_AND_OFFSET(source), ST_LONG(count),
                   ST_INT(source->dtype == ST_FLOAT32), ST_INT(source->dtype == ST_INT64),
                   ST_BUFFER(result->storage));
}
