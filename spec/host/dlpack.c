/* Exchange through DLPack. */
#include "harness.h"

#if __has_include(<dlpack/dlpack.h>)
#include <pthread.h>
#include <striate_dlpack.h>

static void count_deletion(DLManagedTensor *self) {
  count_release(self->manager_ctx);
}

static DLManagedTensor managed(float *data, int64_t shape[2], int *deletions) {
  return (DLManagedTensor){
      {data, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape, NULL, 0}, deletions, count_deletion};
}

TEST(dlpack_import, "imports DLPack tensors, dense or strided, and deletes each once") {
  lua_State *L = new_state(NULL);
  float values[] = {1, 2, 3, 4, 5, 6};
  int deletions = 0;
  DLManagedTensor dense = managed(values, (int64_t[]){2, 3}, &deletions), strided = dense;
  strided.dl_tensor.strides = (int64_t[]){-1, 2};
  strided.dl_tensor.byte_offset = sizeof(float);
  CHECK_OK(L, striate_push_dlpack(L, &dense));
  lua_setglobal(L, "dense");
  CHECK_OK(L, striate_push_dlpack(L, &strided));
  lua_setglobal(L, "strided");
  RUN(L, "holds(dense, {{1, 2, 3}, {4, 5, 6}}) holds(strided, {{2, 4, 6}, {1, 3, 5}})\n"
         "dense[{1, 1}] = 9 dense:free()");
  CHECK(values[0] == 9 && deletions == 1);
  lua_close(L);
  CHECK(deletions == 2);
}

TEST(dlpack_refuse_import, "deletes a DLPack tensor that it refuses") {
  static const char *const reasons[] = {"device type 2", "4 lanes",  "code 5",  "got 17",
                                        "shape is NULL", "overflow", "multiple"};
  lua_State *L = new_state(NULL);
  float values[8];
  int deletions = 0;
  int64_t shape[] = {2, 2};
  DLManagedTensor cases[COUNT_OF(reasons)];
  for (int i = 0; i < COUNT_OF(cases); i++) cases[i] = managed(values, shape, &deletions);
  cases[0].dl_tensor.device.device_type = kDLCUDA;
  cases[1].dl_tensor.dtype.lanes = 4;
  cases[2].dl_tensor.dtype.code = kDLComplex;
  cases[3].dl_tensor.ndim = 17;
  cases[4].dl_tensor.shape = NULL;
  cases[5].dl_tensor.strides = (int64_t[]){INT64_MAX, 1};
  cases[6].dl_tensor.byte_offset = 1;
  for (int i = 0; i < COUNT_OF(cases); i++) {
    CHECK(striate_push_dlpack(L, &cases[i]) == STRIATE_INVALID);
    CHECK_REASON(L, reasons[i]);
    CHECK(deletions == i + 1 && lua_gettop(L) == 0);
  }
  CHECK(striate_push_dlpack(L, NULL) == STRIATE_INVALID);
  lua_close(L);
}

TEST(dlpack_round_trip, "shares every dtype with another state, beyond the first one's life") {
  static const DLDataType types[] = {{6, 8, 1},  {0, 8, 1},  {0, 64, 1}, {1, 16, 1}, {2, 16, 1},
                                     {4, 16, 1}, {2, 64, 1}, {5, 64, 1}, {5, 128, 1}};
  static const char list[] =
      "return 'bool', 'int8', 'int64', 'uint16', 'float16', 'bfloat16', 'float64', "
      "'complex64', 'complex128'";
  lua_State *from = new_state(NULL), *to = new_state(NULL);
  RUN(from, list);
  RUN(to, list);
  DLManagedTensor *shared[COUNT_OF(types)];
  for (int i = 0; i < COUNT_OF(types); i++) {
    lua_pushvalue(from, i + 1);
    lua_setglobal(from, "dtype");
    RUN(from, "return st.tensor{{1, 0, 0}, {1, 1, 0}}:astype(dtype):flip(2)");
    CHECK_THAT(shared[i] = striate_to_dlpack(from, -1), striate_error(from));
    const DLTensor *tensor = &shared[i]->dl_tensor;
    CHECK(tensor->dtype.code == types[i].code && tensor->dtype.bits == types[i].bits);
    CHECK(tensor->ndim == 2 && tensor->shape[1] == 3 && tensor->strides[1] == 1);
  }
  lua_close(from);
  for (int i = COUNT_OF(types) - 1; i >= 0; i--) {
    CHECK_OK(to, striate_push_dlpack(to, shared[i]));
    lua_setglobal(to, "t");
    lua_setglobal(to, "dtype");
    RUN(to, "assert(t:dtype() == dtype) holds(t:real():astype 'int8', {{0, 0, 1}, {0, 1, 1}})");
  }
  lua_close(to);
}

TEST(dlpack_empty, "exchanges a tensor with no elements as a NULL pointer") {
  lua_State *L = new_state(NULL);
  RUN(L, "return st.ones{4, 3}:slice{2, 1}");
  DLManagedTensor *empty = striate_to_dlpack(L, -1);
  CHECK(empty && !empty->dl_tensor.data);
  CHECK_OK(L, striate_push_dlpack(L, empty));
  lua_setglobal(L, "t");
  RUN(L, "assert(#t == 0 and t:size(2) == 3 and t:sum() == 0)");
  lua_close(L);
}

TEST(dlpack_refuse_export, "exports no loan, and nothing that is read-only") {
  lua_State *L = new_state(NULL);
  float values[2] = {0};
  striate_loan *loan = lend_as(L, "t", floats(values, 2));
  RUN(L, "return t:flip(1), st.zeros{1}:broadcast_to{3}, {}");
  static const char *const reasons[] = {"a loan cannot", "read-only", "expected a tensor"};
  for (int i = 0; i < COUNT_OF(reasons); i++) {
    CHECK(!striate_to_dlpack(L, i + 1));
    CHECK_REASON(L, reasons[i]);
  }
  striate_revoke(loan);
  lua_close(L);
}

#ifndef DLPACK_MAJOR_VERSION
struct DLManagedTensorVersioned {
  struct {
    uint32_t major, minor;
  } version;
  void *manager_ctx;
  void (*deleter)(struct DLManagedTensorVersioned *self);
  uint64_t flags;
  DLTensor dl_tensor;
};
#endif

static void count_versioned_deletion(struct DLManagedTensorVersioned *self) {
  count_release(self->manager_ctx);
}

TEST(dlpack_versioned_import, "obeys the version and the read-only flag of DLPack 1.x") {
  lua_State *L = new_state(NULL);
  float values[] = {1, 2};
  int deletions = 0;
  struct DLManagedTensorVersioned fixed = {{1, 9},
                                           &deletions,
                                           count_versioned_deletion,
                                           1,
                                           managed(values, (int64_t[]){1, 2}, NULL).dl_tensor},
                                  open = fixed, later = fixed;
  open.flags = 0;
  later.version.major = 2;
  CHECK(striate_push_dlpack_versioned(L, &later) == STRIATE_INVALID && deletions == 1);
  CHECK_REASON(L, "version 2.9");
  CHECK(striate_push_dlpack_versioned(L, NULL) == STRIATE_INVALID);
  CHECK_OK(L, striate_push_dlpack_versioned(L, &fixed));
  lua_setglobal(L, "fixed");
  CHECK_OK(L, striate_push_dlpack_versioned(L, &open));
  lua_setglobal(L, "open");
  RUN(L, "raises('only be read', fixed.fill, fixed, 0) open:add_(1) holds(fixed, {{2, 3}})");
  lua_close(L);
  CHECK(deletions == 3);
}

TEST(dlpack_versioned_export,
     "flags exports that are read-only or copied, with no negative stride") {
  static const uint64_t flags[] = {0, 0, 1, 2, 2, 0};
  lua_State *L = new_state(NULL);
  RUN(L, "t = st.ones{20, 30} return t, t:slice{1, 1}:flip(1), t[1]:broadcast_to{2, 30}, t:flip(2),"
         "t[1]:flip(1):broadcast_to{2, 30}, t:flip(2):slice{2, 1}");
  striate_array source;
  CHECK_OK(L, striate_get(L, 1, &source));
  for (int i = 0; i < COUNT_OF(flags); i++) {
    struct DLManagedTensorVersioned *made = striate_to_dlpack_versioned(L, i + 1);
    CHECK_THAT(made, striate_error(L));
    CHECK(made->version.major == 1 && made->flags == flags[i]);
    CHECK(made->dl_tensor.strides[0] >= 0 && made->dl_tensor.strides[1] >= 0);
    CHECK((made->dl_tensor.data == source.data) == (i < 3));
    made->deleter(made);
  }
  RUN(L, "st.set_memory_limit(st.memory().used)");
  CHECK(!striate_to_dlpack_versioned(L, 4));
  CHECK_REASON(L, "not enough memory");
  lua_close(L);
}

enum { EXPORTS = 50 };

static void *delete_all(void *list) {
  DLManagedTensor **exports = list;
  for (int i = 0; i < EXPORTS; i++) exports[i]->deleter(exports[i]);
  return NULL;
}

TEST(dlpack_threads, "lets another thread delete exports while the state works #threads") {
  lua_State *L = new_state(NULL);
  DLManagedTensor *exports[EXPORTS];
  for (int i = 0; i < EXPORTS; i++) {
    RUN(L, "return st.ones{10000}");
    CHECK(exports[i] = striate_to_dlpack(L, -1));
    lua_pop(L, 1);
  }
  pthread_t other;
  CHECK(pthread_create(&other, NULL, delete_all, exports) == 0);
  RUN(L, "for _ = 1, 50 do assert(st.ones{10000}:sum() == 10000) collectgarbage() end");
  CHECK(pthread_join(other, NULL) == 0);
  RUN(L, "collectgarbage() assert(st.memory().used == 0)");
  lua_close(L);
}

#endif
