/* A sorting network for 32-bit words, which works on whole packets and never branches on data. */
#ifndef ST_CPU_SORT_NETWORK_H
#define ST_CPU_SORT_NETWORK_H

#include "backend/cpu/runtime/arch.h"

enum { ST_FEWEST_NETWORK_WORDS = ST_COMMON_PACKET_BYTES / 4, ST_MOST_NETWORK_WORDS = 4096 };

typedef struct {
  /* Sorts `count` unsigned words, at least ST_FEWEST_NETWORK_WORDS, into `sorted`, which has room
     for ST_MOST_NETWORK_WORDS and may be `words` itself. */
  void (*sort)(uint32_t *sorted, const void *words, int64_t count);
  /* The largest count that `sort` takes. Beyond it, a radix sort is quicker. */
  int64_t most_words;
} st_network;

ST_DECLARE_PER_ARCH(st_network, st_networks);

#endif
