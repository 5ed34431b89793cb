#include "platform/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

static void close_stream(int *descriptor) {
  if (*descriptor >= 0) close(*descriptor);
  *descriptor = -1;
}

/* A host may have closed its own standard streams. The ends keep clear of those numbers, or else
   setting up one of the child's streams could overwrite another. */
static bool open_stream(st_process_stream stream, int *ours, int *theirs) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return false;
  *ours = fcntl(ends[stream == ST_INPUT], F_DUPFD_CLOEXEC, ST_STREAM_COUNT);
  *theirs = fcntl(ends[stream != ST_INPUT], F_DUPFD_CLOEXEC, ST_STREAM_COUNT);
  close(ends[0]);
  close(ends[1]);
  return *ours >= 0 && *theirs >= 0 && fcntl(*ours, F_SETFL, O_NONBLOCK) == 0;
}

/* Returns 0 or an error number. The child inherits no blocked signal, and where the C library can
   see to it, none of the host's other files. */
static int spawn(pid_t *id, const char *const *arguments, const int *streams) {
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  sigset_t none;
  sigemptyset(&none);
  posix_spawn_file_actions_init(&actions);
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  int error = posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  for (int stream = 0; stream < ST_STREAM_COUNT && !error; stream++)
    error = posix_spawn_file_actions_adddup2(&actions, streams[stream], stream);
#if defined __GLIBC__ && __GLIBC__ * 100 + __GLIBC_MINOR__ >= 234
  if (!error) error = posix_spawn_file_actions_addclosefrom_np(&actions, ST_STREAM_COUNT);
#endif
  if (!error)
    error =
        posix_spawnp(id, arguments[0], &actions, &attributes, (char *const *)arguments, environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

bool st_process_start(st_process *process, const char *const *arguments) {
  *process = (st_process){.streams = {-1, -1, -1}};
  int theirs[ST_STREAM_COUNT] = {-1, -1, -1}, error = 0;
  for (int stream = 0; stream < ST_STREAM_COUNT && !error; stream++)
    if (!open_stream(stream, &process->streams[stream], &theirs[stream])) error = errno;
  pid_t id = 0;
  if (!error) error = spawn(&id, arguments, theirs);
  process->input_reader = theirs[ST_INPUT];
  close_stream(&theirs[ST_OUTPUT]);
  close_stream(&theirs[ST_MESSAGES]);
  if (!error) {
    process->id = id;
    return true;
  }
  st_process_end(process);
  errno = error;
  return false;
}

/* A host that ignores SIGCHLD, or waits for all its children, leaves nothing to wait for. */
static void reap(st_process *process, int options) {
  int status = 0;
  pid_t found;
  do found = waitpid(process->id, &status, options);
  while (found < 0 && errno == EINTR);
  if (found != 0) process->id = 0;
  if (found > 0 && WIFSIGNALED(status)) process->signal = WTERMSIG(status);
}

bool st_process_wait(st_process *process, int milliseconds) {
  const int *streams = process->streams;
  if (streams[ST_OUTPUT] < 0 && streams[ST_MESSAGES] < 0) return false;
  struct pollfd watched[] = {{.fd = streams[ST_INPUT], .events = POLLOUT},
                             {.fd = streams[ST_OUTPUT], .events = POLLIN},
                             {.fd = streams[ST_MESSAGES], .events = POLLIN}};
  /* Another process may hold a copy of a stream, which then stays open after this one has ended. */
  if (!process->id) return poll(watched + 1, ST_STREAM_COUNT - 1, 0) != 0;
  if (poll(watched, ST_STREAM_COUNT, milliseconds) == 0) reap(process, WNOHANG);
  return true;
}

static bool may_retry(void) {
  return errno == EAGAIN || errno == EINTR;
}

int64_t st_process_send(st_process *process, const char *data, int64_t bytes) {
  int *input = &process->streams[ST_INPUT];
  if (*input < 0) return 0;
  ssize_t sent = write(*input, data, (size_t)bytes);
  if (sent == bytes || (sent < 0 && !may_retry())) close_stream(input);
  return st_max(sent, 0);
}

int64_t st_process_receive(st_process *process, st_process_stream stream, char *to, int64_t bytes) {
  int *from = &process->streams[stream];
  if (*from < 0) return 0;
  ssize_t received = read(*from, to, (size_t)bytes);
  if (received == 0 || (received < 0 && !may_retry())) close_stream(from);
  return st_max(received, 0);
}

void st_process_end(st_process *process) {
  for (int stream = 0; stream < ST_STREAM_COUNT; stream++) close_stream(&process->streams[stream]);
  close_stream(&process->input_reader);
  if (process->id) reap(process, WNOHANG);
  if (!process->id) return;
  kill(process->id, SIGKILL);
  reap(process, 0);
  if (process->signal == SIGKILL) process->signal = 0;
}
