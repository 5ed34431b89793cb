#include "backend/cpu/linalg/lapack.h"

#include "backend/cpu/product/openblas.h"

#define REAL(name) "s" #name "_", "d" #name "_"
#define COMPLEX(name) "c" #name "_", "z" #name "_"
#define BOTH(name) REAL(name), COMPLEX(name)

/* These are in the order of the table's fields. */
static const char *const symbols[] = {
    BOTH(getrf), BOTH(getrs),   BOTH(laswp),    BOTH(swap),  BOTH(trsm),  BOTH(gemm),
    REAL(syrk),  COMPLEX(herk), BOTH(potrf),    BOTH(geqrf), REAL(orgqr), COMPLEX(ungqr),
    BOTH(geqrt), BOTH(larfb),   COMPLEX(lacgv), BOTH(gesdd), REAL(syevd), COMPLEX(heevd),
    BOTH(geev),  BOTH(gelsd),   BOTH(gels),     BOTH(trtri), REAL(gebrd), REAL(bdsdc),
    REAL(ormbr), NULL};

st_lapack_functions st_lapack;
_Static_assert(sizeof symbols == sizeof st_lapack + sizeof(void *), "each field has a symbol");

static st_library library = {.name = "OpenBLAS with LAPACK",
                             .package = "libopenblas-dev",
                             .files = (const char *const[]){ST_BLAS_FILES, NULL},
                             .symbols = symbols,
                             .functions = &st_lapack};

st_status st_lapack_open(st_engine *engine) {
  ST_TRY(st_blas_open(engine));
  return st_library_open(engine, &library);
}
