/* A TIFF that libtiff reads from a source or writes to a sink. Its handlers belong to the one file,
   so libtiff prints nothing, and a host that uses libtiff too keeps its own. */
#ifndef ST_IO_PICTURES_TIFF_FILE_H
#define ST_IO_PICTURES_TIFF_FILE_H

#include <setjmp.h>

#include "core/library.h"
#include "io/pictures/picture.h"

#if __has_include(<tiffio.h>)
#include <tiffio.h>
#endif

st_reader st_tiff_read;
st_writer st_tiff_write;

/* Version 4.5 brought those handlers. */
#if defined(TIFFLIB_VERSION) && TIFFLIB_VERSION >= 20221213
#define ST_HAS_LIBTIFF

#define ST_TIFF_FUNCTIONS(X)              \
  X(TIFFOpenOptionsAlloc)                 \
  X(TIFFOpenOptionsFree)                  \
  X(TIFFOpenOptionsSetErrorHandlerExtR)   \
  X(TIFFOpenOptionsSetWarningHandlerExtR) \
  X(TIFFOpenOptionsSetMaxSingleMemAlloc)  \
  X(TIFFClientOpenExt)                    \
  X(TIFFSetMode)                          \
  X(TIFFCleanup)                          \
  X(TIFFSetDirectory)                     \
  X(TIFFNumberOfDirectories)              \
  X(TIFFWriteDirectory)                   \
  X(TIFFGetField)                         \
  X(TIFFGetFieldDefaulted)                \
  X(TIFFSetField)                         \
  X(TIFFFindCODEC)                        \
  X(TIFFIsTiled)                          \
  X(TIFFGetStrileOffset)                  \
  X(TIFFGetStrileByteCount)               \
  X(TIFFReadEncodedStrip)                 \
  X(TIFFReadEncodedTile)                  \
  X(TIFFWriteEncodedStrip)

typedef struct {
  ST_TIFF_FUNCTIONS(ST_LIBRARY_POINTER)
} st_libtiff;

/* These can be called once a file has been opened. */
extern st_libtiff st_tiff;

typedef struct {
  /* The caller sets the engine, and either the source or the sink. */
  st_engine *engine;
  st_source *source;
  st_sink *sink;

  TIFF *codec;

  /* Until this is set, libtiff is reading tags. It keeps them in memory, and passes over bad ones.
   */
  bool is_at_pixels;
  /* libtiff may read this many more bytes. The bound stops a file whose parts share their bytes. */
  int64_t allowance;

  int64_t position, tag_bytes;
  st_status status;    /* This is the first failure. No bytes are moved after it. */
  char complaint[200]; /* This is libtiff's latest error. */
  jmp_buf escape;
} st_tiff_file;

typedef st_status st_tiff_work(st_tiff_file *file, void *context);

/* Opens the file in one of TIFFOpen's modes, does the work, and closes it. If malloc fails, a call
   of libtiff may never return to the work, which must therefore keep what it owns in `context`. */
st_status st_tiff_run(st_tiff_file *file, const char *mode, st_tiff_work *work, void *context);

/* Turns the outcome of a call of libtiff into a status. */
st_status st_tiff_check(st_tiff_file *file, bool has_succeeded);
#endif

#endif
