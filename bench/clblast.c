/* CLBlast's omatcopy as a peer of bench/device.lua. It speaks the commands of bench/server.py, and
   takes only transposes of floats. usage: clblast FOLDER */
#define CL_TARGET_OPENCL_VERSION 120
#include <clblast_c.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MOST_FOUND = 16, LINE_BYTES = 4096 };

static struct {
  cl_context context;
  cl_command_queue queue;
  cl_mem source, target;
  size_t rows, columns, size;
  void *data;
} peer;

static void require(int holds, const char *what) {
  if (holds) return;
  fprintf(stderr, "clblast: %s failed\n", what);
  exit(1);
}

static void open_device(const char *wanted) {
  cl_platform_id platforms[MOST_FOUND];
  cl_uint platform_count = 0;
  clGetPlatformIDs(MOST_FOUND, platforms, &platform_count);
  for (cl_uint p = 0; p < platform_count && p < MOST_FOUND; p++) {
    cl_device_id devices[MOST_FOUND];
    cl_uint count = 0;
    clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MOST_FOUND, devices, &count);
    for (cl_uint d = 0; d < count && d < MOST_FOUND && !peer.queue; d++) {
      char name[LINE_BYTES] = "";
      clGetDeviceInfo(devices[d], CL_DEVICE_NAME, sizeof name, name, NULL);
      if (!strstr(name, wanted)) continue;
      peer.context = clCreateContext(NULL, 1, &devices[d], NULL, NULL, NULL);
      peer.queue = clCreateCommandQueue(peer.context, devices[d], 0, NULL);
    }
  }
  require(peer.queue != NULL, "finding the device");
}

static FILE *open_in(const char *folder, const char *name, const char *mode) {
  char path[LINE_BYTES];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  FILE *file = fopen(path, mode);
  require(file != NULL, path);
  return file;
}

static size_t bytes(void) {
  return peer.rows * peer.columns * peer.size;
}

/* Reads the matrix that Striate saved. Returns whether it holds floats. */
static int upload(const char *folder) {
  FILE *file = open_in(folder, "input_1.npy", "rb");
  char header[LINE_BYTES];
  require(fseek(file, 10, SEEK_SET) == 0 && fgets(header, sizeof header, file), "reading");
  const char *type = strstr(header, "'<f"), *shape = strchr(header, '(');
  if (type && shape) {
    char *rest;
    peer.size = strtoul(type + 3, NULL, 10);
    peer.rows = strtoul(shape + 1, &rest, 10);
    peer.columns = strtoul(rest + 1, NULL, 10);
    free(peer.data);
    peer.data = malloc(bytes());
    require(peer.data && fread(peer.data, bytes(), 1, file) == 1, "reading");
    if (peer.source) clReleaseMemObject(peer.source);
    if (peer.target) clReleaseMemObject(peer.target);
    peer.source = clCreateBuffer(peer.context, CL_MEM_COPY_HOST_PTR, bytes(), peer.data, NULL);
    peer.target = clCreateBuffer(peer.context, CL_MEM_READ_WRITE, bytes(), NULL, NULL);
  }
  fclose(file);
  return type && shape;
}

static double transpose(long repeats) {
  struct timespec start, end;
  clock_gettime(CLOCK_MONOTONIC, &start);
  for (long i = 0; i < repeats; i++) {
    CLBlastStatusCode status =
        peer.size == sizeof(float)
            ? CLBlastSomatcopy(CLBlastLayoutRowMajor, CLBlastTransposeYes, peer.rows, peer.columns,
                               1, peer.source, 0, peer.columns, peer.target, 0, peer.rows,
                               &peer.queue, NULL)
            : CLBlastDomatcopy(CLBlastLayoutRowMajor, CLBlastTransposeYes, peer.rows, peer.columns,
                               1, peer.source, 0, peer.columns, peer.target, 0, peer.rows,
                               &peer.queue, NULL);
    require(status == CLBlastSuccess, "omatcopy");
  }
  clFinish(peer.queue);
  clock_gettime(CLOCK_MONOTONIC, &end);
  return (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec) * 1e-9;
}

static void save_result(const char *folder) {
  transpose(1);
  cl_int status =
      clEnqueueReadBuffer(peer.queue, peer.target, CL_TRUE, 0, bytes(), peer.data, 0, NULL, NULL);
  require(status == CL_SUCCESS, "downloading");
  char header[LINE_BYTES];
  int length = snprintf(header, sizeof header,
                        "{'descr': '<f%zu', 'fortran_order': False, 'shape': (%zu, %zu)}\n",
                        peer.size, peer.columns, peer.rows);
  FILE *file = open_in(folder, "result.npy", "wb");
  fprintf(file, "\x93NUMPY\1%c%c%c%s", 0, length, 0, header);
  require(fwrite(peer.data, bytes(), 1, file) == 1 && fclose(file) == 0, "saving");
}

int main(int count, char **arguments) {
  require(count == 2, "reading the arguments");
  setvbuf(stdout, NULL, _IOLBF, 0);
  puts("CLBlast");
  for (char line[LINE_BYTES], device[LINE_BYTES]; fgets(line, sizeof line, stdin);) {
    if (sscanf(line, "prepare transpose%*[ ]%*s %*s %4095[^\n]", device) == 1) {
      if (!peer.queue) open_device(device);
      puts(upload(arguments[1]) ? "CLBlast" : "");
    } else if (strncmp(line, "result", strlen("result")) == 0) {
      save_result(arguments[1]);
      puts("saved");
    } else if (strncmp(line, "time", strlen("time")) == 0) {
      transpose(1);
      printf("%.9f\n", transpose(strtol(strrchr(line, ' '), NULL, 10)));
    } else {
      puts("");
    }
  }
  return 0;
}
