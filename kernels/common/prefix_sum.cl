/* A prefix sum over one work-group of ITEMS work-items, a power of two that the host defines. */

#define PREFIX_ROW (ITEMS < 16 ? ITEMS : 16)
#define PREFIX_ROWS (ITEMS / PREFIX_ROW)
#define PREFIX_ROOM (PREFIX_ROWS * (PREFIX_ROW + 1))

/* Returns the sum of the values of all earlier work-items, and stores that of all in `total`. Every
   work-item must call it, and must pass a barrier before `room` is used again. */
static inline uint prefix_sum(uint value, local uint *room, uint *total) {
  const uint item = get_local_id(0), row = item / PREFIX_ROW;
  room[item + row] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (item < PREFIX_ROWS) {
    local uint *cells = room + item * (PREFIX_ROW + 1);
    uint sum = 0;
    UNROLLED for (int i = 0; i < PREFIX_ROW; i++) {
      uint next = cells[i];
      cells[i] = sum;
      sum += next;
    }
    cells[PREFIX_ROW] = sum;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  uint before = room[item + row], all = 0;
  UNROLLED for (uint i = 0; i < PREFIX_ROWS; i++) {
    uint sum = room[i * (PREFIX_ROW + 1) + PREFIX_ROW];
    before += i < row ? sum : 0;
    all += sum;
  }
  *total = all;
  return before;
}
