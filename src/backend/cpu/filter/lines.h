/* The kernels of the filters. Each computes one line of `count` elements from several others.

   All but those of histograms and integrals work in blocks of up to ST_BLOCK_BYTES, and their last
   block steps back to end with the line. So a line never overlaps its sources, and one that is
   shorter than a block still needs the room of a block. */
#ifndef ST_CPU_FILTER_LINES_H
#define ST_CPU_FILTER_LINES_H

#include "backend/cpu/runtime/arch.h"
#include "expr/operation.h"

enum { ST_BLOCK_BYTES = 4 * ST_MAX_PACKET_BYTES };

/* Combines the elements at each place of `taps` sources, in their order. */
typedef void st_line_folder(char *to, const char *const *sources, int64_t taps, int64_t count);

/* Adds up each source times its weight, in their order, and rounds each product and each sum. */
typedef void st_line_weigher(char *to, const char *const *sources, const void *weights,
                             int64_t taps, int64_t count);

typedef struct {
  st_line_folder *minimum, *maximum;
  st_line_folder *add;    /* for floats and uint16 */
  st_line_weigher *weigh; /* for floats */
} st_line_kernels;

/* Up to this divisor, one product of 16-bit integers gives the exact mean of bytes. */
enum { ST_MOST_WORD_DIVISOR = 127 };

/* Holds the lines of uint32 that a step of a running sum reads and writes. */
typedef struct {
  const char *old;
  char *next;
} st_running_sums;

typedef struct {
  /* Empty for int8, uint32, 16-bit floats and complex dtypes, which another dtype stands in for. */
  const st_line_kernels *of[ST_DTYPE_COUNT];

  /* These give uint8, rounded and saturated. The first weighs float32. */
  st_line_weigher *weigh_to_bytes;
  /* Sums `taps` bytes of a line, which lie `step` apart, into each of `count` uint16. */
  void (*add_bytes)(char *to, const char *line, int64_t step, int64_t taps, int64_t count);
  /* Adds up lines of uint16, and divides by an odd number from 3 to ST_MOST_WORD_DIVISOR. */
  void (*average_words)(char *to, const char *const *sources, int64_t taps, int64_t divisor,
                        int64_t count);
  /* Adds a line of uint16 to the sums, gives them times `factor`, and takes another line away. */
  void (*slide_words)(char *to, st_running_sums sums, const char *entering, const char *leaving,
                      float factor, int64_t count);
} st_line_table;

ST_DECLARE_PER_ARCH(st_line_table, st_lines);

/* Tells how the bits of a value become a key, an unsigned integer that is ordered as the values
   are. Every NaN gets the greatest key. Only floats have the last two, and unsigned integers have
   none. */
typedef struct {
  uint64_t sign, magnitude, infinity;
} st_key_code;

/* A network finds the medians of square windows of one size, in two steps. */
typedef struct {
  /* Sorts each row of a window, whose keys are `step` bytes apart in `line`. The least of each go
     to `to`, and the next to the lines after it, which are `pitch` bytes apart. */
  void (*sort)(char *to, int64_t pitch, const char *line, int64_t step, int64_t count);
  /* Gives the medians as values. Each of `rows` is a line of keys, followed by what `sort` makes of
     it. This sorts the last of them itself. */
  void (*select)(char *to, const char *const *rows, int64_t pitch, int64_t step,
                 const st_key_code *code, int64_t count);
} st_median_network;

typedef struct {
  /* Turns values into keys, and touches nothing past `count` of either. */
  void (*encode)(char *to, const char *from, const st_key_code *code, int64_t count);
  st_median_network of_3, of_5; /* The second is empty for 8 bytes. */
  /* Gives the value whose key has rank `taps` / 2, from 0. The count of taps must fit in a key. */
  void (*bisect)(char *to, const char *const *sources, int64_t taps, const st_key_code *code,
                 int64_t count);
} st_median_kernels;

typedef struct {
  /* These are by the size of a key. */
  const st_median_kernels *of[ST_MAX_WORD_SIZE + 1];
  /* For a window of more bytes than this, histograms are quicker than bisection. */
  int64_t most_bisected_bytes;
} st_median_table;

ST_DECLARE_PER_ARCH(st_median_table, st_medians);

/* A byte's high four bits name its coarse bin, and the others its fine bin within that one. */
enum { ST_BINS = 16 };

/* Holds histograms of the bytes in each column of a strip, over the rows of the window. They lie in
   ST_BINS + 1 planes: the fine bins of each coarse bin, and then the coarse bins. */
typedef struct {
  char *planes; /* starts on a cache line, and with zeros */
  int64_t plane_bytes, columns;
  int64_t step;          /* from one pixel's byte to the next, in the picture and in the result */
  int64_t first, length; /* The columns of the first window, where the outer ones repeat. */
  int64_t rank;
  uint8_t sign; /* as in st_key_code */
} st_column_histograms;

typedef struct {
  void (*add_row)(const st_column_histograms *self, const uint8_t *row, int64_t times);
  void (*replace_row)(const st_column_histograms *self, const uint8_t *old, const uint8_t *row);
  void (*find_medians)(const st_column_histograms *self, uint8_t *to, int64_t count);
} st_histogram_kernels;

typedef struct {
  st_histogram_kernels narrow, wide; /* with counters of 16 and of 32 bits */
} st_median_histogram_table;

ST_DECLARE_PER_ARCH(st_median_histogram_table, st_median_histograms);

/* Each addition of an integral waits for the one before it in its row, so several rows go together.
 */
enum { ST_GROUP_ROWS = 4, ST_MOST_SUMMED_CHANNELS = 4 };

typedef struct {
  char *sums;         /* dense rows */
  const char *above;  /* the sums of the row before them, or NULL */
  const char *values; /* may be `sums` */
  int64_t pitch;      /* of the values, in elements */
  int64_t count, channels;
} st_row_group;

typedef struct {
  /* Sums the whole packets of a group of uint8, and returns how many elements of a row those are.
     For each row, `ends` gets ST_MOST_SUMMED_CHANNELS sums across, from which the next elements go
     on. A row's sum must fit in a float32. This is NULL on some architectures. */
  int64_t (*sum)(st_dtype dtype, st_row_group group, int32_t *ends);
} st_byte_sum_kernels;

ST_DECLARE_PER_ARCH(st_byte_sum_kernels, st_byte_sums);

/* What Canny's detector makes of a pixel. */
enum { ST_NO_EDGE, ST_WEAK_EDGE, ST_STRONG_EDGE };

/* Holds a line of gradients. The strength is the sum of the magnitudes of the other two. */
typedef struct {
  float *strength, *down, *across;
} st_gradients;

typedef struct {
  /* Takes Sobel's gradients from three rows, which are two elements longer than `count`. With a
     `rival`, it keeps the rival's wherever they are at least as strong. */
  void (*find_gradients)(st_gradients to, const float *const *rows, const st_gradients *rival,
                         int64_t count);
  /* Marks the pixels that are stronger than their neighbours along the gradient. The three rows of
     gradients are two elements longer than `count`. */
  void (*mark_peaks)(char *marks, const st_gradients *rows, float low, float high, int64_t count);
} st_edge_kernels;

ST_DECLARE_PER_ARCH(st_edge_kernels, st_edges);

#endif
