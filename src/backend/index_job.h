/* How the integers in a tensor name places along an axis. */
#ifndef ST_BACKEND_INDEX_NUMBERING_H
#define ST_BACKEND_INDEX_NUMBERING_H

#include "core/base.h"

typedef struct {
  int64_t length;
  int64_t first;    /* the integer that names place 0: 1 for an index, 0 for lookup's values */
  bool counts_back; /* whether -1 names the last place */
} st_numbering;

#endif
