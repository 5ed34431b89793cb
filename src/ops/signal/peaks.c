#include "core/view.h"
#include "ops/copy/copy.h"
#include "ops/signal/signal.h"

st_status st_find_peaks(st_engine *engine, const st_tensor *signal, st_peaks_job tests,
                        st_tensor *result) {
  *result = (st_tensor){0};
  ST_TRY(st_tensor_check(engine, signal));
  ST_TRY(st_check_not_complex(engine, signal->dtype));
  if (signal->shape.ndim != 1)
    return st_refuse(engine, "the signal must be a vector, got shape %s",
                     st_shape_text(&signal->shape).text);
  st_device *device = st_tensor_device(signal);
  bool fits_single = signal->dtype == ST_FLOAT32 || st_itemsize(signal->dtype) <= 2;
  st_tensor dense, room = {0};
  ST_TRY(st_dense(engine, signal, fits_single ? ST_FLOAT32 : ST_FLOAT64, device, &dense));
  st_shape most = {1, {st_tensor_size(signal) / 2 + 1}};
  st_peaks_job job = tests;
  job.signal = &dense;
  job.peaks = &room;
  st_status status = st_create(engine, ST_INT64, &most, device, &room);
  if (status == ST_OK) status = ST_PRIMITIVE(engine, device, find_peaks, &job);
  if (status == ST_OK) {
    st_note_traffic(engine, device, st_tensor_bytes(&dense));
    st_view_slice(&room, 0, 0, job.count, 1);
    status = st_astype(engine, &room, ST_INT64, NULL, result);
  }
  st_tensor_release(&dense);
  st_tensor_release(&room);
  return status;
}
