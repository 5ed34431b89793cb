#include "nvidia_compiler.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

/* This is the entry point through which NVIDIA's driver compiles OpenCL C to PTX. */
typedef int compiler(const char **sources, unsigned count, const size_t *lengths,
                     const char *options, char **log, char **ptx);

bool passes_nvidia_compiler(const char *library, const char *source, const char *options) {
  void *handle = dlopen(library, RTLD_NOW);
  compiler *compile = handle ? (compiler *)dlsym(handle, "NvCliCompileProgram") : NULL;
  void (*free_log)(char *) = compile ? dlsym(handle, "NvCliCompileLogFree") : NULL;
  void (*free_ptx)(char *) = free_log ? dlsym(handle, "NvCliCompiledProgramFree") : NULL;
  if (!free_ptx) {
    fprintf(stderr, "%s\n", dlerror());
    return false;
  }
  char all[1024], *log = NULL, *ptx = NULL;
  snprintf(all, sizeof all, "%s -cl-nv-arch sm_90 -cl-nv-cstd=CL1.2 -nv-m64", options);
  /* The program was made for a CPU driver, and a card gets its loops unrolled. */
  char *rolled = strstr(all, "ROLLED=1");
  if (rolled) rolled[strlen("ROLLED=")] = '0';
  int status = compile(&source, 1, &(size_t){strlen(source)}, all, &log, &ptx);
  if (status != 0) fprintf(stderr, "NVIDIA's compiler, given %s, said:\n%s\n", all, log ? log : "");
  if (log) free_log(log);
  if (ptx) free_ptx(ptx);
  return status == 0;
}
