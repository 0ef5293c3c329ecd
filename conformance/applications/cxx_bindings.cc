// Khronos's C++ bindings at their default version, with the calls that 1.2 lacks.
#define CL_HPP_ENABLE_EXCEPTIONS
#include <CL/opencl.hpp>
#include <cassert>
#include <numeric>

static const char* const source = R"(
kernel void count(global const int* values, global atomic_int* bins) {
  atomic_fetch_add(bins + ctz(values[get_global_linear_id()]), 1);
}
kernel void sample(read_only image2d_t image, sampler_t sampler, global float4* colour) {
  *colour = read_imagef(image, sampler, (float2)(1.0f, 0.5f));
})";

static void count_trailing_zeros(const cl::Program& program) {
  std::vector<int> values(4096), bins(13);
  std::iota(values.begin(), values.end(), 1);
  cl::Buffer input(values.begin(), values.end(), true), output(bins.begin(), bins.end(), false);

  cl::Kernel kernel(program, "count");
  kernel.setArg(0, input);
  kernel.setArg(1, output);
  cl::CommandQueue queue(cl::QueueProperties::Profiling);
  cl::Event done;
  queue.enqueueNDRangeKernel(kernel.clone(), cl::NullRange, {64, 64}, cl::NullRange, nullptr, &done);
  done.wait();
  assert(done.getProfilingInfo<CL_PROFILING_COMMAND_COMPLETE>() >=
         done.getProfilingInfo<CL_PROFILING_COMMAND_END>());

  cl::copy(queue, output, bins.begin(), bins.end());
  for (int zeros = 0; zeros < 12; ++zeros)
    assert(bins[zeros] == 2048 >> zeros);
  assert(bins[12] == 1);
}

static void sample_between_two_pixels(const cl::Program& program) {
  const cl::Context context = cl::Context::getDefault();
  float pixels[] = {0, 0, 0, 0, 2, 4, 6, 8};
  const cl::Image2D image(context, CL_MEM_COPY_HOST_PTR, {CL_RGBA, CL_FLOAT}, 2, 1, 0, pixels);
  const cl::Sampler sampler(context, false, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_LINEAR);
  std::vector<float> colour(4);
  cl::Buffer output(colour.begin(), colour.end(), false);

  cl::KernelFunctor<cl::Image2D, cl::Sampler, cl::Buffer> sample(program, "sample");
  sample(cl::EnqueueArgs(cl::NDRange(1)), image, sampler, output);
  cl::copy(output, colour.begin(), colour.end());
  assert((colour == std::vector<float>{1, 2, 3, 4}));
}

int main() {
  static_assert(CL_HPP_TARGET_OPENCL_VERSION >= 300);
  const cl::Device device = cl::Device::getDefault();
  assert(device.getInfo<CL_DEVICE_NUMERIC_VERSION>() == CL_MAKE_VERSION(3, 0, 0));
  assert(device.getInfo<CL_DEVICE_SVM_CAPABILITIES>() == 0);

  cl::Program program(source);
  program.build("-cl-std=CL3.0");
  count_trailing_zeros(program);
  sample_between_two_pixels(program);
}
