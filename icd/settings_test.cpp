#include "icd/testing/api_fixture.h"
#include "icd/testing/own_process.h"

#include <array>
#include <sys/resource.h>

namespace taiga::icd {
namespace {

TEST(Settings, BudgetStopsAnEndlessKernelAndTheContextStaysUsable) {
  expect_with("TAIGA_INSTRUCTION_BUDGET", "100000", [] {
    static std::string message;
    Session s;
    const auto notify = [](const char* text, const void*, std::size_t, void*) { message = text; };
    s.context = clCreateContext(nullptr, 1, &s.device, notify, nullptr, nullptr);
    s.queue = clCreateCommandQueue(s.context, s.device, 0, nullptr);
    cl_kernel endless = s.build("kernel void k(volatile global int* x) {\n\n  while (*x == 0);\n}");
    cl_mem flag = s.buffer({0});
    Api::set_arguments(endless, flag);

    cl_event event = nullptr;
    s.launch(endless, 1, nullptr, &event);
    EXPECT_EQ(clFinish(s.queue), CL_SUCCESS);
    EXPECT_EQ(Api::status_of(event), CL_OUT_OF_RESOURCES);
    EXPECT_NE(message.find(":3"), std::string::npos) << message;

    s.launch(endless, 1); // With no event, the queue has to tell.
    EXPECT_EQ(clFinish(s.queue), CL_OUT_OF_RESOURCES);
    cl_kernel kernel = s.build(Api::increment);
    Api::set_arguments(kernel, flag);
    s.launch(kernel, 1);
    EXPECT_EQ(s.read(flag)[0], 1);
  });
}

TEST(Settings, UnderTimingEventsReportTheCardsTime) {
  expect_with("TAIGA_TIMING", "1", [] {
    Session s;
    s.queue = clCreateCommandQueue(s.context, s.device, CL_QUEUE_PROFILING_ENABLE, nullptr);
    constexpr std::size_t count = 1 << 20, bytes = 4 * count;
    cl_event event = nullptr;
    const auto gigabytes_a_second = [&] {
      clWaitForEvents(1, &event);
      const auto at = [&](cl_uint name) {
        return Api::query<cl_ulong>(clGetEventProfilingInfo, event, name);
      };
      return double(bytes) / double(at(CL_PROFILING_COMMAND_END) - at(CL_PROFILING_COMMAND_START));
    };
    cl_mem memory = s.buffer(std::vector(count, 0));
    cl_kernel kernel = s.build(Api::increment);
    Api::set_arguments(kernel, memory);
    // Published: a float copy reads and writes 96 GB/s, and the bus carries 3.4 out and 3.6 in.
    s.launch(kernel, count, nullptr, &event);
    EXPECT_NEAR(2 * gigabytes_a_second(), 96, 10);
    void* mapped = clEnqueueMapBuffer(s.queue, memory, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                      bytes, 0, nullptr, &event, nullptr);
    EXPECT_NEAR(gigabytes_a_second(), 3.4, 0.1);
    clEnqueueUnmapMemObject(s.queue, memory, mapped, 0, nullptr, &event);
    EXPECT_NEAR(gigabytes_a_second(), 3.6, 0.1);
  });
}

TEST(Settings, SourcePastItsLimitIsRefusedByName) {
  expect_with("TAIGA_MAX_SOURCE_MIB", "1", [] {
    const Session s;
    cl_program program = s.source_program(std::string(2 << 20, ' ').c_str());
    EXPECT_EQ(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr), CL_BUILD_PROGRAM_FAILURE);
    EXPECT_NE(s.build_log(program).find("MiB"), std::string::npos) << s.build_log(program);
  });
}

TEST(Settings, LargestDeviceMemoryIsAddressedToItsEnd) {
  expect_with("TAIGA_DEVICE_MEMORY", "2048", [] {
    const Session s;
    for (int i = 0; i < 4; ++i)
      EXPECT_NE(clCreateBuffer(s.context, 0, 510 << 20, nullptr, nullptr), nullptr);
    cl_mem high = s.buffer(std::vector(1000, 4));
    cl_kernel kernel = s.build(Api::increment);
    Api::set_arguments(kernel, high);
    s.launch(kernel, 1000);
    EXPECT_EQ(s.read(high), std::vector(1000, 5));
  });
}

TEST(Settings, DeviceMemoryPastTheProcessLimitFailsTheContext) {
  if (__has_feature(address_sanitizer) || __has_feature(thread_sanitizer))
    GTEST_SKIP() << "a sanitizer cannot work within a limit on addresses";
  expect_with("TAIGA_DEVICE_MEMORY", "2048", [] {
    const rlimit limit{1 << 30, 1 << 30};
    setrlimit(RLIMIT_AS, &limit);
    setenv("OCL_ICD_VENDORS", TAIGA_LIBRARY, 1);
    cl_int status = CL_SUCCESS;
    clCreateContextFromType(nullptr, CL_DEVICE_TYPE_GPU, nullptr, nullptr, &status);
    EXPECT_EQ(status, CL_OUT_OF_HOST_MEMORY);
  });
}

TEST(Settings, Version12HasBufferAndArrayImages) {
  expect_with("TAIGA_CL_VERSION", "1.2", [] {
    const Session s;
    cl_kernel kernel = s.build(R"(
        kernel void k(read_only image1d_array_t layers, write_only image1d_buffer_t out) {
          int layer = get_global_id(0);
          write_imagei(out, layer, read_imagei(layers, (int2)(1, layer)) + (int)get_image_array_size(layers));
        })");
    const cl_image_format format{CL_R, CL_SIGNED_INT32};
    std::array padded{10, 20, -1, -1, 30, 40, -1, -1, 50, 60, -1, -1};
    const cl_image_desc array{CL_MEM_OBJECT_IMAGE1D_ARRAY, 2, 0, 0, 3, 8, 16};
    cl_image_desc view{CL_MEM_OBJECT_IMAGE1D_BUFFER, 3};
    view.image_row_pitch = 12; // As Khronos's suite gives it.
    view.buffer = s.buffer({0, 0, 0, 0});
    Api::set_arguments(
        kernel,
        clCreateImage(s.context, CL_MEM_COPY_HOST_PTR, &format, &array, padded.data(), nullptr),
        clCreateImage(s.context, 0, &format, &view, nullptr, nullptr));
    s.launch(kernel, 3);
    EXPECT_EQ(s.read(view.buffer), (std::vector{23, 43, 63, 0}));
  });
}

} // namespace
} // namespace taiga::icd
