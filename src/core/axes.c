#include "core/axes.h"

st_status st_resolve_axis(st_engine *engine, int64_t given, int ndim, int *axis) {
  *axis = (int)st_place_of(given, ndim);
  if (*axis >= 0) return ST_OK;
  return st_refuse(engine, "axis %" PRId64 " is out of range for rank %d%s", given, ndim,
                   given == 0 ? " (axes count from 1)" : "");
}

st_status st_resolve_axes(st_engine *engine, const st_axis_list *list, int ndim, st_axes *axes) {
  *axes = list->is_given ? 0 : st_all_axes(ndim);
  for (int i = 0; i < list->count; i++) {
    int axis;
    ST_TRY(st_resolve_axis(engine, list->axes[i], ndim, &axis));
    if (st_has_axis(*axes, axis))
      return st_refuse(engine, "axis %d is repeated in %s", axis + 1,
                       st_list_text(list->axes, list->count).text);
    *axes |= (st_axes)1 << axis;
  }
  return ST_OK;
}

st_status st_refuse_index(st_engine *engine, int64_t index, int axis, int64_t length) {
  return st_refuse(engine, "index %" PRId64 " is out of range for axis %d, of length %" PRId64 "%s",
                   index, axis + 1, length, index == 0 ? " (indices count from 1)" : "");
}
