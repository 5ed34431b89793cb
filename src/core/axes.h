/* Axes and indices as a script gives them: from 1, or from the end if negative. */
#ifndef ST_CORE_AXES_H
#define ST_CORE_AXES_H

#include "core/shape.h"

/* Holds the axes as a script gave them. If none was given, the whole struct is zero, and stands for
   every axis. */
typedef struct {
  bool is_given;
  int count;
  int64_t axes[ST_MAX_NDIM];
} st_axis_list;

/* Gives the place from 0 that `index` names among `length`, or -1 if it is out of range. */
static inline int64_t st_place_of(int64_t index, int64_t length) {
  if (index > 0) return index <= length ? index - 1 : -1;
  return index < 0 && index >= -length ? index + length : -1;
}

static inline st_axis_list st_list_of_axes(st_axes axes) {
  st_axis_list list = {.is_given = true};
  for (; axes; axes &= axes - 1) list.axes[list.count++] = __builtin_ctz(axes) + 1;
  return list;
}

st_status st_resolve_axis(st_engine *engine, int64_t given, int ndim, int *axis);
st_status st_resolve_axes(st_engine *engine, const st_axis_list *list, int ndim, st_axes *axes);

/* Explains why `index` names no place along `axis` (from 0), and returns ST_INVALID. */
st_status st_refuse_index(st_engine *engine, int64_t index, int axis, int64_t length);

#endif
