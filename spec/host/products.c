/* Matrix products in several states at once. spec/blas/blas_spec.lua runs this on other builds too.
 */
#include <pthread.h>

#include "harness.h"

static void *multiply(void *unused) {
  lua_State *L = new_state(NULL);
  RUN(L, "st.set_threads(20)\n"
         "local a = st.random(1):integers(-9, 9, {40, 64, 64})\n"
         "local exact, real = a:matmul(a), a:astype 'float64'\n"
         "assert(st.equal(exact, real:matmul(real)))");
  lua_close(L);
  return unused;
}

TEST(products_at_once, "multiplies matrices in several states at once #threads") {
  pthread_t threads[4];
  for (int i = 0; i < COUNT_OF(threads); i++)
    CHECK(pthread_create(&threads[i], NULL, multiply, NULL) == 0);
  for (int i = 0; i < COUNT_OF(threads); i++) CHECK(pthread_join(threads[i], NULL) == 0);
}
