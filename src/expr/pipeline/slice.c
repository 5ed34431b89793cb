#include "expr/pipeline/slice.h"

/* Returns the pace that one load gives the member that it reads, with step 0 if there is none. */
static st_pace pace_through(const st_member *reader, const st_index_map *map) {
  const int axis = reader->pace.axis;
  for (int other = 0; other < map->ndim; other++)
    if (other != axis && map->steps[other] != 0 && map->axes[other] == map->axes[axis])
      return (st_pace){0};
  return (st_pace){map->axes[axis], map->steps[axis] * reader->pace.step};
}

bool st_find_paces(st_pass *pass, int axis) {
  enum { MOST_STEP = 8 };
  for (int i = 0; i < pass->count; i++) pass->members[i].pace = (st_pace){axis, i == 0};
  for (const st_member *reader = pass->members; reader < pass->members + pass->count; reader++) {
    const st_stage *stage = reader->stage;
    const bool may_fold = reader == pass->members && st_has_axis(stage->lines, axis);
    if (stage->kind > ST_STAGE_PAD || (stage->lines && !may_fold)) return false;
    for (int i = 0; i < stage->load_count; i++) {
      if (reader->sources[i].member == 0) continue;
      st_pace pace = pace_through(reader, stage->loads[i].map);
      st_pace *known = &pass->members[reader->sources[i].member].pace;
      if (pace.step <= 0 || pace.step > MOST_STEP ||
          (known->step != 0 && (known->step != pace.step || known->axis != pace.axis)))
        return false;
      *known = pace;
    }
  }
  return true;
}

int64_t st_count_repeats(const st_pass *pass, const st_region *regions) {
  int64_t count = INT64_MAX;
  for (int i = 0; i < pass->count; i++) {
    const st_stage *stage = pass->members[i].stage;
    const st_pace pace = pass->members[i].pace;
    const st_region *region = &regions[i];
    if (!region->has_work) return 0;
    const int64_t start = region->work.start[pace.axis];
    const int64_t length = region->work.shape.lengths[pace.axis];
    const int64_t needed = region->needed.shape.lengths[pace.axis];
    const int64_t first =
        stage->kind == ST_STAGE_PAD ? stage->value->padding->before[pace.axis] : 0;
    if (length != st_min(pace.step, needed) || start < first ||
        st_shape_size(&region->work.shape) / length !=
            st_shape_size(&region->needed.shape) / needed)
      return 0;
    count = st_min(count, (first + stage->domain->lengths[pace.axis] - start - length) / pace.step);
  }
  return st_max(count, 0);
}
