/* st.features, which says which optional libraries load. */
#include "backend/libraries.h"
#include "bind/runtime/printable.h"
#include "core/library.h"

/* Each of these is both a key of the result and the name that its ST_LIBRARY has. */
static const char *const file_libraries[] = {"jansson",   "libexif",      "libjpeg",
                                             "libmpg123", "libsndfile",   "libspng",
                                             "libtiff",   "libturbojpeg", "libzip"};

static void set_feature(lua_State *L, const char *name, bool is_there) {
  lua_pushboolean(L, is_there);
  lua_setfield(L, -2, name);
}

static int features(st_call *call) {
  lua_State *L = call->L;
  lua_newtable(L);
  set_feature(L, "openblas", st_blas_loads(call->engine));
  set_feature(L, "lapack", st_lapack_loads(call->engine));
  set_feature(L, "opencl", st_device_loader_loads(call->engine));
  set_feature(L, "clblast", st_device_blas_loads(call->engine));
  for (int i = 0; i < ST_COUNT_OF(file_libraries); i++)
    set_feature(L, file_libraries[i], st_library_loads(file_libraries[i]));
  st_make_printable(call);
  return 1;
}

const st_function st_features_functions[] = {
    {"features", features, 0, ST_FUNCTION, 0},
    {0},
};
