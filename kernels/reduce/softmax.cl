/* Computes the softmax of dense rows of REAL in one kernel. A row is shared by 2 ^ lane_bits
   work-items, and each keeps its first TURNS packs of PACK_WIDTH elements in registers. The rest of
   a longer row is read three times: for the maximum, the sum and the results. The target may be the
   source. */

#define PACK_BYTES (PACK_WIDTH * sizeof(REAL))
#define HELD (TURNS * PACK_WIDTH)

/* Loads TURNS packs from `first` on, `lanes` apart. Elements past the end become -INFINITY, which
   changes neither the maximum nor the sum. */
static inline void hold(REAL *held, global const REAL *row, int first, int lanes, int packs) {
  uint words[TURNS][PACK_WORDS(PACK_BYTES)];
  EACH(turn, TURNS)
    if (first + turn * lanes < packs) {
      load_pack(words[turn], row + (first + turn * lanes) * PACK_WIDTH, PACK_BYTES);
    }
  EACH(i, HELD) {
    const JOIN(BITS_, REAL) bits = lane_of(words[i / PACK_WIDTH], i % PACK_WIDTH, sizeof(REAL));
    held[i] = first + i / PACK_WIDTH * lanes < packs ? JOIN(as_, REAL)(bits) : -INFINITY;
  }
}

static inline void store_scaled(global REAL *row, const REAL *held, REAL scale, int first,
                                int lanes, int packs) {
  EACH(turn, TURNS)
    if (first + turn * lanes < packs) {
      uint words[PACK_WORDS(PACK_BYTES)];
      EACH(i, PACK_WIDTH) {
        set_lane(words, i, sizeof(REAL),
                 JOIN(as_, JOIN(BITS_, REAL))(held[turn * PACK_WIDTH + i] * scale));
      }
      store_pack(row + (first + turn * lanes) * PACK_WIDTH, words, PACK_BYTES);
    }
}

/* fmax ignores a NaN, but the NaN still reaches the sum, and through it every result. */
static inline REAL highest(const REAL *held, REAL peak) {
  EACH(i, HELD) peak = fmax(peak, held[i]);
  return peak;
}

/* Replaces each value by exp(value - peak), which cannot overflow, and returns their sum. */
static inline REAL exponentiate(REAL *held, REAL peak) {
  REAL sum = 0;
  EACH(i, HELD) sum += held[i] = exp(held[i] - peak);
  return sum;
}

/* Returns the sum or the maximum of `value` over a row's lanes. Every lane gets the same bits. */
static inline REAL fold_lanes(local REAL *shared, int lanes, REAL value, bool adds) {
  const int item = get_local_id(0), size = get_local_size(0);
  for (int reach = 1, side = 0; reach < lanes; reach *= 2, side ^= size) {
    shared[side + item] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    const REAL other = shared[side + (item ^ reach)];
    value = adds ? value + other : fmax(value, other);
  }
  return value;
}

/* `shared` has four elements for each item. */
kernel void softmax_rows(long first_group, global REAL *target, long target_offset,
                         global const REAL *source, long source_offset, long rows, int length,
                         int lane_bits, local REAL *shared) {
  const int item = get_local_id(0), size = get_local_size(0), lanes = 1 << lane_bits;
  const int lane = item & (lanes - 1), tile = lanes * TURNS;
  const long row = GROUP_NUMBER * (size >> lane_bits) + (item >> lane_bits);
  const int packs = row < rows ? length / PACK_WIDTH : 0;
  source += source_offset + row * length, target += target_offset + row * length;
  REAL kept[HELD], passing[HELD];
  hold(kept, source, lane, lanes, packs);
  REAL peak = highest(kept, -INFINITY);
  for (int first = tile + lane; first < packs; first += tile) {
    hold(passing, source, first, lanes, packs);
    peak = highest(passing, peak);
  }
  peak = fold_lanes(shared, lanes, peak, false);
  REAL sum = exponentiate(kept, peak);
  for (int first = tile + lane; first < packs; first += tile) {
    hold(passing, source, first, lanes, packs);
    sum += exponentiate(passing, peak);
  }
  const REAL scale = 1 / fold_lanes(shared + 2 * size, lanes, sum, true);
  store_scaled(target, kept, scale, lane, lanes, packs);
  for (int first = tile + lane; first < packs; first += tile) {
    hold(passing, source, first, lanes, packs);
    exponentiate(passing, peak);
    store_scaled(target, passing, scale, first, lanes, packs);
  }
}
