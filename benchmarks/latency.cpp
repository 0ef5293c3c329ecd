// Prints the median seconds that an empty launch and clFinish take on the first platform. It is
// not part of the Python harness, whose own cost would be most of the figure.
#include <CL/cl.h>
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

int main() {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  clGetPlatformIDs(1, &platform, nullptr);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
  const char* source = "kernel void empty(int unused) {}";
  cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
  clBuildProgram(program, 0, nullptr, "", nullptr, nullptr);
  cl_kernel kernel = clCreateKernel(program, "empty", nullptr);
  const cl_int unused = 0;
  clSetKernelArg(kernel, 0, sizeof unused, &unused);

  const std::size_t items = 64;
  std::vector<std::chrono::duration<double>> times(5000);
  for (auto& time : times) {
    const auto start = std::chrono::steady_clock::now();
    // A failure of any call above makes this one fail too.
    cl_int status =
        clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &items, &items, 0, nullptr, nullptr);
    if (status == CL_SUCCESS) status = clFinish(queue);
    time = std::chrono::steady_clock::now() - start;
    if (status != CL_SUCCESS) {
      std::fprintf(stderr, "the launch failed with error %d\n", status);
      return 1;
    }
  }
  std::sort(times.begin(), times.end());
  std::printf("%.9f\n", times[times.size() / 2].count());
}
