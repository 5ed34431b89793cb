/* usage: typist COMMAND [AWAITED TYPED]...

   Runs a shell command on a pseudo-terminal. For each pair, it waits until the command has printed
   AWAITED since the previous pair, and then types TYPED. It copies all output to its own, and ends
   with the command's status, or with 128 plus the signal that ended it. */
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_MILLISECONDS = 60000, SETTLING_TICKS = 4, GAVE_UP = 99 };

static char output[1 << 20];
static size_t length;

static bool read_more(int terminal) {
  if (poll(&(struct pollfd){terminal, POLLIN, 0}, 1, PATIENCE_MILLISECONDS) != 1) return false;
  ssize_t count = read(terminal, output + length, sizeof output - 1 - length);
  if (count > 0) length += (size_t)count;
  return count > 0;
}

/* Returns the processor time that a process has used, in ticks, or -1 if it is asleep or gone. */
static long busy_ticks(pid_t child) {
  char path[64], text[1024] = "";
  snprintf(path, sizeof path, "/proc/%d/stat", (int)child);
  FILE *file = fopen(path, "r");
  const char *field = file && fgets(text, sizeof text, file) ? strstr(text, ") R ") : NULL;
  if (file) fclose(file);
  for (int i = 0; field && i < 12; i++) field = strchr(field + 1, ' ');
  return field ? strtol(field, NULL, 10) : -1;
}

/* Waits until the command reads its input or is well into a computation, so that where a key finds
   it does not depend on the machine's load. */
static void await_settling(pid_t child) {
  long first = busy_ticks(child);
  for (long now = first; now >= 0 && now < first + SETTLING_TICKS; now = busy_ticks(child))
    usleep(1000);
}

static bool converse(int terminal, pid_t child, char **pairs) {
  for (size_t start = 0; pairs[0] && pairs[1]; pairs += 2) {
    const char *found;
    while (!(found = strstr(output + start, pairs[0])))
      if (!read_more(terminal)) return false;
    start = (size_t)(found - output) + strlen(pairs[0]);
    await_settling(child);
    if (write(terminal, pairs[1], strlen(pairs[1])) < 0) return false;
  }
  return true;
}

int main(int argc, char **argv) {
  int terminal, status;
  struct winsize size = {.ws_row = 24, .ws_col = 200};
  pid_t child = argc > 1 ? forkpty(&terminal, NULL, NULL, &size) : -1;
  if (child < 0) return GAVE_UP;
  if (child == 0) {
    signal(SIGINT, SIG_DFL);
    execl("/bin/sh", "sh", "-c", argv[1], (char *)NULL);
    _exit(GAVE_UP);
  }
  bool has_finished = converse(terminal, child, argv + 2);
  while (has_finished && read_more(terminal)) continue;
  struct pollfd hang_up = {terminal, 0, 0};
  if (!has_finished || poll(&hang_up, 1, 0) != 1) kill(child, SIGKILL);
  waitpid(child, &status, 0);
  fwrite(output, 1, length, stdout);
  if (!has_finished) return GAVE_UP;
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
