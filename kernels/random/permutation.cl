/* Makes the same permutation as the CPU, but finds each element independently.

   On the CPU, step i picks a place from 0 to i, moves what is there to place i, and puts the number
   i + 1 there. So just before step t, a place holds the number of the last step that picked it. If
   none has, it holds what its own step moved there, which is the same question about an earlier
   place and time. A place is picked about log(count) times at most, and a question leads to about
   as many others.

   Each place has a list of the steps that pick it. `lists` holds the head of each place's list, and
   then the successor of each step. Each entry is a step's number, or 0 at the end of a list. No
   result depends on the order of a list. */

static inline uint place_picked(draw from, uint step) {
  return choose(from, word_at(from, step), step, (ulong)step + 1);
}

kernel void clear_picks(long first_group, global uint *lists, long count, long run) {
  EACH_PLACE(place, count, run) lists[place] = 0;
}

kernel void list_picks(long first_group, global uint *lists, long count, long run, draw from) {
  EACH_PLACE(step, count, run) {
    lists[count + step] = atomic_xchg(lists + place_picked(from, step), (uint)step + 1);
  }
}

kernel void follow_picks(long first_group, global const uint *lists, long count, long run,
                         draw from, global long *result, long offset) {
  EACH_PLACE(wanted, count, run) {
    uint found = 0;
    for (uint place = wanted, time = count;; time = place, place = place_picked(from, place)) {
      for (uint number = lists[place]; number != 0; number = lists[count + number - 1])
        if (number <= time) found = max(found, number);
      if (found != 0) break;
    }
    result[offset + wanted] = found;
  }
}
