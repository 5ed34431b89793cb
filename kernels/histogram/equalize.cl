/* Histogram equalisation, from the counts of the 256 values. */

/* Replaces the start of the table of counts by the 256 new levels, a byte each. It runs as one
   work-group, and follows the rule of backend/cpu/histogram/equalize.c. */
kernel void find_levels(long first_group, global long *table) {
  local long counts[256];
  for (int value = get_local_id(0); value < 256; value += get_local_size(0))
    counts[value] = table[value];
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  long first = 0, size = 0;
  for (int value = 0; value < 256; value++) {
    size += counts[value];
    if (first == 0) first = size;
  }
  long spread = size - first, total = 0;
  for (int value = get_local_id(0), added = 0; value < 256; value += get_local_size(0)) {
    for (; added <= value; added++) total += counts[added];
    long level = (510 * max(total - first, 0L) + spread) / max(2 * spread, 1L);
    ((global uchar *)table)[value] = spread == 0 ? value : level;
  }
}

/* Describes two views of one shape, innermost axis first. That axis is cut into pieces. */
typedef struct {
  long ndim, piece_length, pieces_per_row, pieces, target_offset, source_offset;
  long lengths[16], target_strides[16], source_strides[16];
} layout;

static inline uint look_up_word(uint word, local const uchar *levels) {
  return levels[word & 255] | levels[word >> 8 & 255] << 8 | levels[word >> 16 & 255] << 16 |
         (uint)levels[word >> 24] << 24;
}

static inline void look_up_piece(global uchar *target, global const uchar *source,
                                 const layout *views, long piece, local const uchar *levels) {
  long row = views->ndim > 1 ? piece / views->pieces_per_row : 0;
  long column = (piece - row * views->pieces_per_row) * views->piece_length;
  long to_step = views->target_strides[0], from_step = views->source_strides[0];
  long to = views->target_offset + column * to_step,
       from = views->source_offset + column * from_step;
  EACH_AXIS(outer, views->ndim - 1, 15) {
    const int axis = outer + 1;
    to += row % views->lengths[axis] * views->target_strides[axis];
    from += row % views->lengths[axis] * views->source_strides[axis];
    row /= views->lengths[axis];
  }
  int count = min(views->piece_length, views->lengths[0] - column), done = 0;
  if (to_step == 1 && from_step == 1 && ((to | from) & 15) == 0)
    for (; done + 16 <= count; done += 16) {
      uint4 words = *(global const uint4 *)(source + from + done);
      *(global uint4 *)(target + to + done) =
          (uint4)(look_up_word(words.x, levels), look_up_word(words.y, levels),
                  look_up_word(words.z, levels), look_up_word(words.w, levels));
    }
  for (; done < count; done++)
    target[to + done * to_step] = levels[source[from + done * from_step]];
}

/* Replaces each byte by its level. Each group does `share` pieces. The target may be the source. */
kernel void apply_levels(long first_group, global uchar *target, global const uchar *source,
                         layout views, long share, global const uchar *table) {
  local uchar levels[256];
  for (int value = get_local_id(0); value < 256; value += get_local_size(0))
    levels[value] = table[value];
  barrier(CLK_LOCAL_MEM_FENCE);
  const long first = GROUP_NUMBER * share, end = min(first + share, views.pieces);
  for (long piece = first + get_local_id(0); piece < end; piece += get_local_size(0))
    look_up_piece(target, source, &views, piece, levels);
}
