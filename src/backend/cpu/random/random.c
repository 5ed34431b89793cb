/* Fills tensors with random values, block by block. */
#include "backend/cpu/random/random.h"

#include <string.h>

#include "backend/cpu/runtime/kernels.h"
#include "core/parallel.h"

enum { BLOCK = ST_RANDOM_BLOCK, RETRY_SHIFT = 56, MOST_RETRIES = 255 };

typedef union {
  double reals[BLOCK];
  uint64_t integers[BLOCK];
} block;

typedef struct filling filling;

struct filling {
  st_arch arch;
  const st_random_kernels *kernels;
  const st_random_job *job;
  /* Makes float64 or uint64 values from `count` words, the first of which has that position. */
  void (*make)(const filling *self, block *values, const uint64_t *words, int64_t position,
               int64_t count);
};

static void fill_blocks(void *context, const st_worker *worker, int64_t first, int64_t end) {
  (void)worker;
  const filling *self = context;
  st_dtype dtype = self->job->result->dtype, made = st_is_float(dtype) ? ST_FLOAT64 : ST_UINT64;
  int64_t size = st_itemsize(dtype), total = st_min(end * BLOCK, st_tensor_size(self->job->result));
  for (int64_t at = first * BLOCK; at < total; at += BLOCK) {
    int64_t count = st_min(BLOCK, total - at), whole = st_round_up(count, ST_RANDOM_GROUP);
    uint64_t words[BLOCK];
    block values;
    char *to = st_tensor_data(self->job->result) + at * size;
    bool is_direct = size == st_itemsize(made) && count == BLOCK;
    self->kernels->words(words, self->job->draw, (uint64_t)at, whole);
    self->make(self, is_direct ? (block *)to : &values, words, at, whole);
    if (is_direct) continue;
    if (size == st_itemsize(made))
      memcpy(to, &values, (size_t)(count * size));
    else
      st_cast_for(self->arch, made, dtype)(count, to, (const void *[ST_MAX_ARITY]){&values}, 0);
  }
}

static void make_uniform(const filling *self, block *values, const uint64_t *words,
                         int64_t position, int64_t count) {
  (void)position;
  self->kernels->uniform(values->reals, words, count, &self->job->uniform);
}

static void make_normal(const filling *self, block *values, const uint64_t *words, int64_t position,
                        int64_t count) {
  (void)position;
  self->kernels->normal(values->reals, words, count, self->job->normal.mean, self->job->normal.std);
}

/* Lemire's test for a word that would favour some values. Its replacements have the same position,
   in draws that differ in their top byte. */
static uint64_t fair_word(const filling *self, uint64_t word, int64_t position, uint64_t choices) {
  for (uint64_t retry = 1; retry <= MOST_RETRIES && word * choices < -choices % choices; retry++) {
    uint64_t words[ST_RANDOM_GROUP];
    st_draw other = {self->job->draw.seed, self->job->draw.draw ^ retry << RETRY_SHIFT};
    self->kernels->words(words, other, (uint64_t)(position - position % 2), ST_RANDOM_GROUP);
    word = words[position % 2];
  }
  return word;
}

/* One of the first `choices` integers, where 0 stands for all of them. */
ST_INLINE uint64_t choose(const filling *self, uint64_t word, int64_t position, uint64_t choices) {
  if (word * choices < choices) word = fair_word(self, word, position, choices);
  return choices ? st_high_product(word, choices) : word;
}

static void make_integers(const filling *self, block *values, const uint64_t *words,
                          int64_t position, int64_t count) {
  uint64_t low = self->job->integers.low, choices = self->job->integers.span + 1;
  if (choices > 0 && choices <= UINT32_MAX &&
      self->kernels->integers(values->integers, words, count, low, (uint32_t)choices))
    return;
  for (int64_t i = 0; i < count; i++)
    values->integers[i] = low + choose(self, words[i], position + i, choices);
}

/* Fisher and Yates, inside out: each new number takes a random place, whose holder goes last. */
static st_status permute(st_engine *engine, const filling *self) {
  const st_tensor *result = self->job->result;
  int64_t *numbers = (int64_t *)st_tensor_data(result), total = st_tensor_size(result);
  for (int64_t at = 0; at < total; at += BLOCK) {
    if (at > 0 && at % (64 * BLOCK) == 0) ST_TRY(st_poll(engine));
    int64_t count = st_min(BLOCK, total - at);
    uint64_t words[BLOCK];
    self->kernels->words(words, self->job->draw, (uint64_t)at, st_round_up(count, ST_RANDOM_GROUP));
    for (int64_t last = at; last < at + count; last++) {
      uint64_t place = choose(self, words[last - at], last, (uint64_t)last + 1);
      numbers[last] = numbers[place];
      numbers[place] = last + 1;
    }
  }
  return ST_OK;
}

st_status st_cpu_random(st_engine *engine, const st_random_job *job) {
  filling self = {
      .arch = engine->arch, .kernels = ST_FOR_ARCH(engine->arch, st_randoms), .job = job};
  switch (job->law) {
  case ST_UNIFORM: self.make = make_uniform; break;
  case ST_NORMAL: self.make = make_normal; break;
  case ST_INTEGERS: self.make = make_integers; break;
  case ST_PERMUTATION: return permute(engine, &self);
  }
  st_work work = {.task = fill_blocks,
                  .context = &self,
                  .items = st_divide_up(st_tensor_size(job->result), BLOCK),
                  .item_cost = 12 * BLOCK};
  return st_parallel(engine, &work);
}
