/* The table of primitives that each back end fills. ops/ checks operands and composes everything
   else from these, so it never names a back end.

   A primitive takes a job, which the *_job.h files describe. Unless they say otherwise, its tensors
   have been checked, lie on one device and are not empty. A device may queue the work and return
   before it is done.

   Where an entry marked "optional" is empty, ops/ composes the same result from other primitives.
   Any other empty entry makes the operations that need it fail on that device. */
#ifndef ST_BACKEND_BACKEND_H
#define ST_BACKEND_BACKEND_H

#include "backend/histogram_job.h"
#include "backend/image_job.h"
#include "backend/index_job.h"
#include "backend/inplace_job.h"
#include "backend/job.h"
#include "backend/product_job.h"
#include "backend/random_job.h"
#include "backend/reduce_job.h"
#include "backend/replay_job.h"
#include "backend/sort_job.h"

typedef struct st_backend st_backend;
typedef struct st_filter_job st_filter_job;   /* backend/filter_job.h describes it */
typedef struct st_fourier_job st_fourier_job; /* backend/fourier_job.h describes it */
typedef struct st_iir_job st_iir_job;         /* backend/signal_job.h describes these two */
typedef struct st_peaks_job st_peaks_job;
typedef struct st_linalg_job st_linalg_job; /* backend/linalg_job.h describes it */
typedef struct st_colour_job st_colour_job; /* backend/colour_job.h describes it */
/* backend/resample_job.h and backend/measure_job.h describe these. */
typedef struct st_resample_job st_resample_job;
typedef struct st_sample_job st_sample_job;
typedef struct st_clahe_job st_clahe_job;
typedef struct st_label_job st_label_job;
typedef struct st_regions_job st_regions_job;
typedef struct st_distance_job st_distance_job;

/* What every layer may know about a device. Each back end's st_device starts with it. */
typedef struct {
  const st_backend *backend;
  const char *id;   /* "opencl:1" */
  const char *name; /* the vendor's */
  const char *type; /* "gpu", "cpu" or "other" */
  int64_t memory;
  bool fp64;
  bool has_own_memory; /* true if its memory is separate from the host's, as on a card */
} st_device_facts;

/* Describes a device's storage while it is mapped into the host's memory for reading and
   writing. */
typedef struct {
  st_storage *storage;
  void *data;
  void *arrival; /* what await_map must wait for before `data` is touched, or NULL */
} st_device_mapping;

struct st_backend {
  /* ---- Devices. The CPU leaves these empty, since it is always there and queues nothing. */

  /* The names of the back end's devices start with this. */
  const char *name;
  /* Gives the usable device at `index`, or NULL past the last. The first call loads the driver. */
  st_status (*device_at)(st_engine *engine, int64_t index, st_device **device);
  /* Gives the device that a script names, or fails with the reason why there is none. */
  st_status (*device_named)(st_engine *engine, const char *name, st_device **device);
  /* Waits for all the work that the engine has queued. Loads no driver. */
  st_status (*synchronize)(st_engine *engine);
  /* Releases the engine's devices. Their storage may outlive this. */
  void (*close)(st_engine *engine);

  /* ---- Memory. Offsets are in bytes. */

  /* Makes storage of 0 bytes or more, with one reference and unspecified contents, and charges it
     to the engine's memory. */
  st_status (*allocate)(st_engine *engine, st_device *device, int64_t bytes, st_storage **storage);
  /* Copies from the host's memory, which may be reused as soon as this returns. */
  st_status (*upload)(st_engine *engine, st_storage *storage, int64_t offset, const void *data,
                      int64_t bytes);
  /* Copies to the host's memory, and waits until the bytes are there. */
  st_status (*download)(st_engine *engine, st_storage *storage, int64_t offset, void *data,
                        int64_t bytes);
  /* Clears a dense tensor of 4-byte or 8-byte elements, which may be empty. */
  st_status (*zero)(st_engine *engine, const st_tensor *tensor);
  /* Maps the first `bytes` of mapping->storage. The host's own memory needs none of these three. */
  st_status (*map)(st_engine *engine, st_device_mapping *mapping, int64_t bytes, bool is_blocking);
  /* Waits for `arrival`, and clears it. */
  st_status (*await_map)(st_engine *engine, st_device_mapping *mapping);
  /* After a failure the mapping still stands. With no engine, this ends the mapping whatever
     happens, and may run on any thread. */
  st_status (*unmap)(st_engine *engine, st_device_mapping *mapping);

  /* ---- Programs: element-wise math, reductions and copies. */

  /* Makes a plan for a job, whose `run` then does the job any number of times. */
  st_job_preparer prepare;
  /* This is true if a plan also serves other offsets of its operands. If the plan's loop has one
     axis, which is not reduced, it then also serves any shorter length. */
  bool has_flexible_plans;

  /* Only the host, whose pipelines have tiles, needs these. A job that would be slow in a replay is
     not added, and the replay may then only be freed. */
  st_status (*add_to_replay)(st_engine *engine, st_replay **replay, const st_replay_job *job,
                             bool *is_added);
  void (*run_replay)(st_replay *replay, int64_t count);
  void (*free_replay)(st_replay *replay);

  /* Copies operand 1 of a planned loop to operand 0, which it does not overlap. It may change the
     loop. The host's copy also runs with no engine, and then cannot fail. */
  st_status (*copy)(st_engine *engine, st_loop *loop);
  /* Optional. Copies the later operands of a planned loop into the channels of dense pixels, whose
     first channel is operand 0. They are words of one size, and none overlaps the pixels. */
  st_status (*interleave)(st_engine *engine, const st_loop *loop);
  /* These two transpose in place. ST_NO_MEMORY from them means that nothing has moved. */
  st_status (*transpose_squares)(st_engine *engine, const st_squares *job);
  st_status (*transpose_segments)(st_engine *engine, const st_segments *job);
  /* Optional. Copies `count` slots from `first` on to the start of `saved` if `is_read`, and
     otherwise back. It is one command, where copies need one for each stretch between gaps. */
  st_status (*exchange_slots)(st_engine *engine, const st_segments *job, int64_t first,
                              int64_t count, bool is_read);

  /* ---- Along an axis. */

  st_status (*scan)(st_engine *engine, const st_scan_job *job);
  /* Optional. Finds argmin or argmax in one pass, where reductions need two. */
  st_status (*find_extremes)(st_engine *engine, const st_extremes_job *job);
  /* Optional. It is called only for a length and width that softmax_suits accepts. */
  st_status (*softmax)(st_engine *engine, const st_softmax_job *job);
  /* Optional, and called only where softmax would be. st.nn composes it elsewhere. */
  st_status (*log_softmax)(st_engine *engine, const st_softmax_job *job);

  /* ---- Indices and masks. */

  /* Optional. Sets `is_bad` if one of the contiguous indices names no place. */
  st_status (*check_indices)(st_engine *engine, const st_tensor *indices, st_numbering numbering,
                             bool *is_bad);
  /* With take_checks_indices, an index that names no row sets `is_bad` and is not followed.
     Without it, the caller has ruled such indices out. */
  st_status (*take)(st_engine *engine, const st_take_job *job, bool *is_bad);
  /* A back end has one of these two: the second if it cannot keep updates in their order. */
  st_status (*put)(st_engine *engine, const st_put_job *job);
  st_status (*put_sorted)(st_engine *engine, const st_sorted_put_job *job);
  /* Counts the true elements of job->mask, and fills in the rest of the job. */
  st_status (*count_true)(st_engine *engine, st_counted_mask *job);
  /* Copies the rows of a table of one layer where the mask is true. With no table, it stores a row
     of int64 indices, from 1, for each true element. The result has an offset of 0. */
  st_status (*compress)(st_engine *engine, const st_counted_mask *job, const st_tensor *table,
                        const st_tensor *result);

  /* ---- Order. */

  st_status (*sort)(st_engine *engine, const st_sort_job *job);
  st_status (*search)(st_engine *engine, const st_search_job *job);
  st_status (*unique)(st_engine *engine, const st_unique_job *job);
  st_status (*quantiles)(st_engine *engine, const st_quantile_job *job);

  /* ---- Histograms. */

  st_status (*histogram)(st_engine *engine, const st_histogram_job *job);
  /* A back end has one of these two: the second if it cannot add weights in a fixed order. */
  st_status (*weighted_histogram)(st_engine *engine, const st_histogram_job *job);
  st_status (*sum_sorted)(st_engine *engine, const st_sorted_sum_job *job);
  st_status (*equalize)(st_engine *engine, const st_equalize_job *job);

  /* ---- Products and images. */

  st_status (*matmul)(st_engine *engine, const st_matmul_job *job);
  /* Sets `lacks_bias` if it has left the bias for the caller to add. */
  st_status (*convolve)(st_engine *engine, const st_convolution_job *job, bool *lacks_bias);
  st_status (*resize_linear)(st_engine *engine, const st_resize_job *job);
  /* Optional. Resizes by taking the nearest pixel. */
  st_status (*resize_nearest)(st_engine *engine, const st_resize_job *job);
  /* Optional. st.image composes it where it is missing. */
  st_status (*convert_colours)(st_engine *engine, const st_colour_job *job);
  st_status (*resample)(st_engine *engine, const st_resample_job *job);
  st_status (*sample)(st_engine *engine, const st_sample_job *job);
  st_status (*clahe)(st_engine *engine, const st_clahe_job *job);
  st_status (*label)(st_engine *engine, st_label_job *job);
  st_status (*regions)(st_engine *engine, const st_regions_job *job);
  st_status (*distance)(st_engine *engine, const st_distance_job *job);

  /* ---- Filters of pictures. st.image composes the first three where they are missing. */

  st_status (*correlate)(st_engine *engine, const st_filter_job *job);
  st_status (*fold_windows)(st_engine *engine, const st_filter_job *job);
  st_status (*integral)(st_engine *engine, const st_filter_job *job);
  st_status (*median_filter)(st_engine *engine, const st_filter_job *job);
  st_status (*canny)(st_engine *engine, const st_filter_job *job);

  /* ---- Linear algebra. */

  /* Stops at a matrix that has no answer, and records it in the job. That is not a failure. */
  st_status (*linalg)(st_engine *engine, st_linalg_job *job);

  /* ---- Fourier transforms. */

  st_status (*fourier)(st_engine *engine, const st_fourier_job *job);

  /* ---- Signals. */

  st_status (*iir_filter)(st_engine *engine, const st_iir_job *job);
  st_status (*find_peaks)(st_engine *engine, st_peaks_job *job);

  /* ---- Random numbers. */

  st_status (*random)(st_engine *engine, const st_random_job *job);

  /* ---- What those primitives take. ops/ converts or copies operands to suit. */

  /* Gives the dtype in which elements of `dtype` are sorted. It holds all their values. */
  st_dtype (*sort_dtype)(st_dtype dtype);
  /* Gives the dtype in which resize_linear takes an image of `dtype`. */
  st_dtype (*resize_dtype)(st_dtype dtype);
  /* Gives the dtype of the thresholds of `bins` bins, for values of `dtype`. */
  st_dtype (*threshold_dtype)(st_dtype dtype, int64_t bins, bool are_edges_below_2_to_53);
  /* Optional. Returns false for a matrix product that a reduction computes faster. */
  bool (*matmul_suits)(const st_matmul_job *job);
  bool (*softmax_suits)(const st_device *device, int64_t length, int64_t width);
  /* To find more quantiles than this, the primitive needs its lines sorted. */
  int64_t most_unsorted_quantiles;
  /* If this is set, in-place transposes stage no more at once than the host's caches hold. */
  bool stages_in_cache;
  bool transposes_layers; /* see st_segments */
  /* If this is set, search converts its input as it reads it. Its job's comment says how. */
  bool search_converts;
  bool take_checks_indices;
  bool follows_lines;      /* see st_index_lines */
  bool multiplies_complex; /* If this is not set, matmul gets only real dtypes. */
  /* These say that a primitive reads a chained view, or a strided image, with no dense copy. */
  bool take_reads_chains, histogram_reads_chains;
  bool convolve_reads_strides, resize_reads_strides;
  /* If this is set, normal values can be drawn straight into 16-bit floats. */
  bool draws_half_normals;
};

/* This is the CPU's back end, whose device is NULL. */
extern const st_backend st_host_backend;

/* `device` must not be NULL. */
static inline const st_device_facts *st_facts_of(const st_device *device) {
  return (const st_device_facts *)device;
}

static inline const st_backend *st_backend_of(const st_device *device) {
  return device ? st_facts_of(device)->backend : &st_host_backend;
}

static inline const st_backend *st_tensor_backend(const st_tensor *tensor) {
  return st_backend_of(st_tensor_device(tensor));
}

/* Returns the status to report for a step of a job. ST_NO_MEMORY asks for the call to be repeated,
   which must not happen once the job `has_begun` to overwrite what it reads. */
static inline st_status st_step_status(st_status status, bool has_begun) {
  return status == ST_NO_MEMORY && has_begun ? ST_DEVICE_FAILED : status;
}

/* Refuses float64 and complex128 on a device that cannot compute with them. */
static inline st_status st_check_device_dtype(st_engine *engine, const st_device *device,
                                              st_dtype dtype) {
  if (!device || st_part_dtype(dtype) != ST_FLOAT64 || st_facts_of(device)->fp64) return ST_OK;
  return st_refuse(engine,
                   "%s (%s) cannot compute in %s, as it has no fp64; ask for %s, or "
                   "move the tensor with to(\"cpu\")",
                   st_facts_of(device)->id, st_facts_of(device)->name, st_dtype_name(dtype),
                   st_is_complex(dtype) ? "complex64" : "float32");
}

#endif
