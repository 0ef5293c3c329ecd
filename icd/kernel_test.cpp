#include "icd/testing/api_fixture.h"

#include <CL/cl_icd.h>
#include <array>
#include <span>

namespace taiga::icd {
namespace {

using Kernels = Api;
using Ints = std::vector<int>;

TEST_F(Kernels, NoDispatchSlotIsNull) {
  const auto* slots = *reinterpret_cast<void* const* const*>(platform);
  for (void* const& slot : std::span(slots, sizeof(cl_icd_dispatch) / sizeof(void*)))
    EXPECT_NE(slot, nullptr) << &slot - slots;
  EXPECT_EQ(clCreatePipe(context, 0, 4, 4, nullptr, &status), nullptr);
  EXPECT_EQ(status, CL_INVALID_OPERATION);
}

TEST_F(Kernels, FailedBuildsNameTheCauseAndTheApplicationGoesOn) {
  const struct {
    const char *source, *options;
    cl_int error;
    const char* in_log;
  } cases[] = {
      {"kernel void k() {\n int x = ;\n}", "", CL_BUILD_PROGRAM_FAILURE, ":2:"},
      {"int fib(int n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); }\n"
       "kernel void k(global int* x) { *x = fib(*x); }",
       "", CL_BUILD_PROGRAM_FAILURE, "recurs"},
      {"kernel void k(counter32_t c) {\n atomic_add(c, 2); }", "", CL_BUILD_PROGRAM_FAILURE,
       ":2:2: error: the counter 'c'"},
      {"kernel void k() {}", "-cl-no-such-thing", CL_INVALID_BUILD_OPTIONS, "-cl-no-such-thing"},
      {"kernel void k(global int* x) { local int t[9000]; t[x[0]] = 1; x[1] = t[x[2]]; }", "",
       CL_BUILD_PROGRAM_FAILURE, "32768"},
  };
  for (const auto& c : cases) {
    cl_program program = source_program(c.source);
    EXPECT_EQ(clBuildProgram(program, 0, nullptr, c.options, nullptr, nullptr), c.error)
        << c.source;
    EXPECT_NE(build_log(program).find(c.in_log), std::string::npos) << build_log(program);
    clCreateKernel(program, "k", &status);
    EXPECT_EQ(status, CL_INVALID_PROGRAM_EXECUTABLE);
  }
  EXPECT_NE(build(increment), nullptr);
}

TEST_F(Kernels, AtomicCountersStartFromTheirBuffersAndEndUpThere) {
  cl_kernel kernel = build(R"(
      #pragma OPENCL EXTENSION cl_ext_atomic_counters_32 : enable
      uint take(counter32_t tickets) { return atomic_inc(tickets); }
      kernel void k(counter32_t up, global int* seen, counter32_t down) {
        if (get_global_id(0) % 4 == 0) seen[take(up) - 10] += 1;
        atomic_dec(down);
      })");
  cl_mem up = buffer({10, 77}), seen = buffer(Ints(5000)), down = buffer({5});
  set_arguments(kernel, up, seen, down);
  launch(kernel, 10000);
  launch(kernel, 10000);
  EXPECT_EQ(read(up), (Ints{5010, 77}));
  EXPECT_EQ(read(seen), Ints(5000, 1));
  EXPECT_EQ(read(down), Ints{-19995});

  cl_mem none = nullptr, too_small = clCreateBuffer(context, 0, 2, nullptr, nullptr);
  EXPECT_EQ(clSetKernelArg(kernel, 0, sizeof(cl_mem), &none), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(clSetKernelArg(kernel, 0, sizeof(cl_mem), &too_small), CL_INVALID_ARG_VALUE);
}

TEST_F(Kernels, BinaryReloadsWithItsConstantsAndIsRefusedWhenCut) {
  cl_kernel kernel =
      build("constant int table[] = {5, 6, 7}; constant int* constant last = &table[2];"
            "kernel void k(global int* x, int i) { x[0] = table[i] + last[-i] * 10; }");
  const auto program = query<cl_program>(clGetKernelInfo, kernel, CL_KERNEL_PROGRAM);
  std::vector<unsigned char> bytes(
      query<std::size_t>(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES));
  const unsigned char* data = bytes.data();
  ASSERT_EQ(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof data, &data, nullptr),
            CL_SUCCESS);
  EXPECT_EQ(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr), CL_INVALID_OPERATION);

  std::size_t size = bytes.size() / 2;
  EXPECT_EQ(clCreateProgramWithBinary(context, 1, &device, &size, &data, &status, nullptr),
            nullptr);
  EXPECT_EQ(status, CL_INVALID_BINARY);
  size = bytes.size();
  cl_program reloaded =
      clCreateProgramWithBinary(context, 1, &device, &size, &data, nullptr, nullptr);
  ASSERT_EQ(clBuildProgram(reloaded, 0, nullptr, "", nullptr, nullptr), CL_SUCCESS);
  kernel = clCreateKernel(reloaded, "k", nullptr);
  cl_mem out = buffer({0});
  set_arguments(kernel, out, 2);
  launch(kernel, 1);
  EXPECT_EQ(read(out)[0], 57);
}

TEST_F(Kernels, CompileAndLink) {
  cl_program header = source_program("int twice(int);");
  const char* name = "lib/twice.h";
  const std::array parts{
      source_program("#include \"lib/twice.h\"\nkernel void k(global int* x) { *x = twice(*x); }"),
      source_program("int twice(int x) { return 2 * x; }")};
  for (cl_program part : parts)
    ASSERT_EQ(clCompileProgram(part, 0, nullptr, "", 1, &header, &name, nullptr, nullptr),
              CL_SUCCESS);
  const auto link = [&](cl_uint count) {
    return clLinkProgram(context, 0, nullptr, "", count, parts.data(), nullptr, nullptr, &status);
  };
  EXPECT_NE(build_log(link(1)).find("twice"), std::string::npos);
  EXPECT_EQ(status, CL_LINK_PROGRAM_FAILURE);
  cl_kernel kernel = clCreateKernel(link(2), "k", nullptr);
  cl_mem value = buffer({21});
  set_arguments(kernel, value);
  launch(kernel, 1);
  EXPECT_EQ(read(value)[0], 42);
}

TEST_F(Kernels, RefuseBadArgumentsAndRanges) {
  cl_kernel kernel = build("kernel void k(global int* x, int n, local int* t) { *x = t[n]; }");
  cl_mem memory = buffer({0});
  const std::size_t wide = 1;
  EXPECT_EQ(clSetKernelArg(kernel, 3, 4, &wide), CL_INVALID_ARG_INDEX);
  EXPECT_EQ(clSetKernelArg(kernel, 1, sizeof wide, &wide), CL_INVALID_ARG_SIZE);
  EXPECT_EQ(clSetKernelArg(kernel, 0, sizeof wide, &wide), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(clSetKernelArg(kernel, 2, sizeof wide, &wide), CL_INVALID_ARG_VALUE);
  set_arguments(kernel, memory, 0);
  EXPECT_EQ(launch(kernel, 1), CL_INVALID_KERNEL_ARGS);
  clSetKernelArg(kernel, 2, 32769, nullptr);
  EXPECT_EQ(launch(kernel, 1), CL_OUT_OF_RESOURCES);
  clSetKernelArg(kernel, 2, 32768, nullptr);
  EXPECT_EQ(launch(kernel, 1), CL_SUCCESS);

  using Pair = std::array<std::size_t, 2>;
  const auto launch_2d = [&](Pair offset, Pair global, Pair local) {
    return clEnqueueNDRangeKernel(queue, kernel, 2, offset.data(), global.data(), local.data(), 0,
                                  nullptr, nullptr);
  };
  EXPECT_EQ(launch_2d({}, {10, 10}, {3, 1}), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_EQ(launch_2d({}, {32, 32}, {32, 32}), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_EQ(launch_2d({}, {512, 1}, {512, 1}), CL_INVALID_WORK_ITEM_SIZE);
  EXPECT_EQ(launch_2d({}, {std::size_t{1} << 32, 1}, {1, 1}), CL_INVALID_GLOBAL_WORK_SIZE);
  EXPECT_EQ(launch_2d({UINT32_MAX, 0}, {2, 1}, {1, 1}), CL_INVALID_GLOBAL_OFFSET);
  clFinish(queue);
  clReleaseMemObject(memory);
  EXPECT_EQ(launch(kernel, 1), CL_INVALID_KERNEL_ARGS);
}

TEST_F(Kernels, LargePrivateArraysRunInBatches) {
  // The pointer's target is known only at run time, which puts the arrays into device memory.
  cl_kernel kernel = build(R"(
      kernel void k(global int* x) {
        int a[9000], b[9000], id = get_global_id(0);
        int* p = x[id] ? a : b;
        for (int i = 0; i < 9000; i += 1000) p[i + x[id]] = id + i;
        x[id] = p[x[id] + id % 9 * 1000];
      })");
  Ints expected(2048);
  cl_mem memory = buffer(Ints(expected.size(), 1));
  for (int id = 0; int& value : expected)
    value = id + id % 9 * 1000, ++id;
  set_arguments(kernel, memory);
  launch(kernel, expected.size());
  EXPECT_EQ(read(memory), expected);
}

TEST_F(Kernels, WildAddressesAndDivisionsHarmNothing) {
  cl_kernel kernel = build(R"(
      kernel void k(global int* x, int zero) {
        global int* wild = (global int*)(0xfffffff0u - get_global_id(0) * 0x100000);
        *wild = wild[-1] + 5 / zero + INT_MIN / (zero - 1);
        x[0] = 1;
      })");
  cl_mem done = buffer({0});
  set_arguments(kernel, done, 0);
  launch(kernel, 1024);
  EXPECT_EQ(read(done)[0], 1);
}

TEST_F(Kernels, Print) {
  cl_kernel kernel = build(R"(
      kernel void k(int n) {
        printf("%5d|%-4x|%hhd|%lu|%c|%.2s|%%\n", n, 255, 200, 1ul << 40, 'z', "text");
        printf("%.3e|%+.1v3hlf|%#v2hhx|%v2hd\n", 1234.5f, (float3)(1, 2, -3), (uchar2)(1, 254), (short2)(-1, n));
      })");
  set_arguments(kernel, -42);
  testing::internal::CaptureStdout();
  launch(kernel, 1);
  clFinish(queue);
  EXPECT_EQ(testing::internal::GetCapturedStdout(),
            "  -42|ff  |-56|1099511627776|z|te|%\n1.234e+03|+1.0,+2.0,-3.0|0x1,0xfe|-1,-42\n");
}

TEST_F(Kernels, AWidthPastTheLimitIsPrintedAsText) {
  cl_kernel kernel = build(R"(kernel void k() { printf("%99999d|%1000000000d", 1, 2); })");
  testing::internal::CaptureStdout();
  launch(kernel, 1);
  clFinish(queue);
  EXPECT_TRUE(testing::internal::GetCapturedStdout() == std::string(99998, ' ') + "1|%1000000000d");
}

TEST_F(Kernels, PrintingPastTheBufferLosesOnlyWholeRecords) {
  cl_kernel kernel = build(R"(kernel void k() { printf("%v16hld\n", (int16)7); })");
  testing::internal::CaptureStdout();
  launch(kernel, 70000);
  clFinish(queue);
  const auto capacity = query<std::size_t>(clGetDeviceInfo, device, CL_DEVICE_PRINTF_BUFFER_SIZE);
  const std::size_t record = 4 + sizeof(cl_int16), line = 32;
  EXPECT_EQ(testing::internal::GetCapturedStdout().size(), (capacity - 4) / record * line);
}

TEST_F(Kernels, BuildingABinaryOrALinkedProgramGivesTheListedErrors) {
  cl_program unit = source_program(increment);
  clCompileProgram(unit, 0, nullptr, "", 0, nullptr, nullptr, nullptr, nullptr);
  cl_program linked = clLinkProgram(context, 0, nullptr, "", 1, &unit, nullptr, nullptr, nullptr);
  EXPECT_EQ(clBuildProgram(linked, 0, nullptr, "", nullptr, nullptr), CL_INVALID_OPERATION);

  const auto size = query<std::size_t>(clGetProgramInfo, linked, CL_PROGRAM_BINARY_SIZES);
  std::vector<unsigned char> binary(size);
  const unsigned char* bytes = binary.data();
  clGetProgramInfo(linked, CL_PROGRAM_BINARIES, sizeof bytes, static_cast<void*>(&bytes), nullptr);
  cl_program loaded =
      clCreateProgramWithBinary(context, 1, &device, &size, &bytes, nullptr, nullptr);
  EXPECT_EQ(clBuildProgram(loaded, 0, nullptr, "-no-such-option", nullptr, nullptr),
            CL_INVALID_BUILD_OPTIONS);
  EXPECT_EQ(clBuildProgram(loaded, 0, nullptr, "-D A -cl-mad-enable", nullptr, nullptr),
            CL_SUCCESS);
}

} // namespace
} // namespace taiga::icd
