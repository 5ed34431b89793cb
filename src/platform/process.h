/* Runs another program, with no shell, and talks to it through pipes. No function here waits for
   longer than it is told to, raises a signal in the host, or changes the host's handlers. */
#ifndef ST_PLATFORM_PROCESS_H
#define ST_PLATFORM_PROCESS_H

#include "platform/common.h"

typedef enum { ST_INPUT, ST_OUTPUT, ST_MESSAGES, ST_STREAM_COUNT } st_process_stream;

typedef struct {
  int id;                       /* 0 once the process is known to have ended */
  int signal;                   /* that ended it, or 0 */
  int streams[ST_STREAM_COUNT]; /* -1 once closed */
  int input_reader; /* While this end stays open, no write to the input can raise SIGPIPE. */
} st_process;

/* Starts the program that PATH has under the name `arguments[0]`. The list ends with NULL. On
   failure it holds nothing, and leaves the reason in errno. */
bool st_process_start(st_process *process, const char *const *arguments);

/* Waits until a stream can move bytes, or for at most `milliseconds`. Returns false if there will
   be no more to read. */
bool st_process_wait(st_process *process, int milliseconds);

/* Sends as many of the bytes as fit at once, and returns how many. It closes the input after the
   last of them. */
int64_t st_process_send(st_process *process, const char *data, int64_t bytes);

/* Reads up to `bytes` that have already come on a stream, and returns how many. */
int64_t st_process_receive(st_process *process, st_process_stream stream, char *to, int64_t bytes);

/* Closes the streams, and kills the process if it still runs. */
void st_process_end(st_process *process);

#endif
