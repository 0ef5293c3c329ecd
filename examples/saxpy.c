// Computes y = a * x + y on the first OpenCL device and checks every element.
// It is an ordinary OpenCL 1.1 program: nothing in it is particular to Taiga.
#define CL_TARGET_OPENCL_VERSION 110
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 1 << 20 };

static const char* source = "kernel void saxpy(float a, global const float* x, global float* y) {\n"
                            "  size_t i = get_global_id(0);\n"
                            "  y[i] = a * x[i] + y[i];\n"
                            "}\n";

static void check(cl_int status, const char* step) {
  if (status == CL_SUCCESS) return;
  fprintf(stderr, "saxpy: %s failed with error %d\n", step, status);
  exit(EXIT_FAILURE);
}

static cl_kernel build_kernel(cl_context context, cl_device_id device) {
  cl_int status;
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
  check(status, "clCreateProgramWithSource");
  status = clBuildProgram(program, 1, &device, "", NULL, NULL);
  if (status != CL_SUCCESS) {
    static char log[1 << 16];
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
    fprintf(stderr, "%s\n", log);
  }
  check(status, "clBuildProgram");
  cl_kernel kernel = clCreateKernel(program, "saxpy", &status);
  check(status, "clCreateKernel");
  clReleaseProgram(program);
  return kernel;
}

static cl_mem upload(cl_context context, float* values) {
  cl_int status;
  cl_mem buffer =
      clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, COUNT * sizeof *values, values, &status);
  check(status, "clCreateBuffer");
  return buffer;
}

static void saxpy(cl_device_id device, float a, float* x, float* y) {
  cl_int status;
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
  check(status, "clCreateContext");
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
  check(status, "clCreateCommandQueue");
  cl_kernel kernel = build_kernel(context, device);
  cl_mem x_buffer = upload(context, x), y_buffer = upload(context, y);

  check(clSetKernelArg(kernel, 0, sizeof a, &a), "setting a");
  check(clSetKernelArg(kernel, 1, sizeof x_buffer, &x_buffer), "setting x");
  check(clSetKernelArg(kernel, 2, sizeof y_buffer, &y_buffer), "setting y");
  const size_t items = COUNT;
  check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL), "the launch");
  check(clEnqueueReadBuffer(queue, y_buffer, CL_TRUE, 0, COUNT * sizeof *y, y, 0, NULL, NULL),
        "reading y");

  clReleaseMemObject(x_buffer);
  clReleaseMemObject(y_buffer);
  clReleaseKernel(kernel);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
}

int main(void) {
  cl_platform_id platform;
  cl_device_id device;
  char platform_name[256], device_name[256];
  check(clGetPlatformIDs(1, &platform, NULL), "clGetPlatformIDs");
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "clGetDeviceIDs");
  check(clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof platform_name, platform_name, NULL),
        "clGetPlatformInfo");
  check(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof device_name, device_name, NULL),
        "clGetDeviceInfo");

  // Whole numbers below 2^24 are exact as floats, so the results can be compared exactly.
  static float x[COUNT], y[COUNT];
  for (int i = 0; i < COUNT; ++i) {
    x[i] = (float)i;
    y[i] = (float)(i % 1000);
  }
  saxpy(device, 3.0f, x, y);

  int right = 0;
  for (int i = 0; i < COUNT; ++i)
    right += y[i] == (float)(3 * i + i % 1000);
  printf("saxpy on %s, %s: %d of %d results are right\n", platform_name, device_name, right, COUNT);
  return right == COUNT ? EXIT_SUCCESS : EXIT_FAILURE;
}
