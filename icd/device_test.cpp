// Sub-devices, offline devices, and the names under which the device goes.
#include "icd/testing/api_fixture.h"
#include "icd/testing/own_process.h"

#include <CL/cl_ext.h>
#include <algorithm>
#include <map>

namespace taiga::icd {
namespace {

using DeviceList = std::vector<cl_device_id>;
using Scheme = std::vector<cl_device_partition_property>;
using SchemeExt = std::vector<cl_device_partition_property_ext>;

DeviceList split(cl_device_id device, const Scheme& scheme) {
  cl_uint count = 0;
  EXPECT_EQ(clCreateSubDevices(device, scheme.data(), 0, nullptr, &count), CL_SUCCESS);
  DeviceList parts(count);
  EXPECT_EQ(clCreateSubDevices(device, scheme.data(), count, parts.data(), nullptr), CL_SUCCESS);
  return parts;
}

std::vector<cl_uint> units_of(const DeviceList& devices) {
  std::vector<cl_uint> counts;
  for (cl_device_id device : devices)
    counts.push_back(Api::query<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_MAX_COMPUTE_UNITS));
  return counts;
}

using SubDevices = Api;

TEST_F(SubDevices, DivideTheComputeUnits) {
  EXPECT_EQ(units_of(split(device, {CL_DEVICE_PARTITION_EQUALLY, 6, 0})),
            (std::vector<cl_uint>{6, 6, 6}));
  const Scheme counts{CL_DEVICE_PARTITION_BY_COUNTS, 15, 5, 0, 0};
  const DeviceList parts = split(device, counts);
  ASSERT_EQ(units_of(parts), (std::vector<cl_uint>{15, 5}));
  EXPECT_EQ(query_list<Scheme::value_type>(clGetDeviceInfo, parts[1], CL_DEVICE_PARTITION_TYPE),
            counts);

  const DeviceList pairs = split(parts[1], {CL_DEVICE_PARTITION_EQUALLY, 2, 0});
  ASSERT_EQ(units_of(pairs), (std::vector<cl_uint>{2, 2}));
  EXPECT_EQ(clReleaseDevice(parts[1]), CL_SUCCESS);
  EXPECT_EQ(query<cl_device_id>(clGetDeviceInfo, pairs[0], CL_DEVICE_PARENT_DEVICE), parts[1]);
  EXPECT_EQ(clReleaseDevice(parts[1]), CL_INVALID_DEVICE);
  EXPECT_EQ(clReleaseDevice(device), CL_SUCCESS);
  EXPECT_EQ(query<cl_uint>(clGetDeviceInfo, device, CL_DEVICE_REFERENCE_COUNT), 1U);
}

TEST_F(SubDevices, BadSchemesGiveTheListedErrors) {
  const std::pair<Scheme, cl_int> core[] = {
      {{0}, CL_INVALID_VALUE},
      {{CL_DEVICE_PARTITION_EQUALLY, 0, 0}, CL_INVALID_VALUE},
      {{CL_DEVICE_PARTITION_EQUALLY, 1, 0}, CL_INVALID_VALUE}, // There is room for two.
      {{CL_DEVICE_PARTITION_BY_COUNTS, 15, 6, 0, 0}, CL_INVALID_DEVICE_PARTITION_COUNT},
      {{CL_DEVICE_PARTITION_BY_COUNTS, -1, 0, 0}, CL_INVALID_DEVICE_PARTITION_COUNT},
      {{CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, CL_DEVICE_AFFINITY_DOMAIN_NUMA, 0},
       CL_INVALID_VALUE},
  };
  cl_device_id parts[2];
  for (const auto& [scheme, error] : core)
    EXPECT_EQ(clCreateSubDevices(device, scheme.data(), 2, parts, nullptr), error) << scheme[0];

  constexpr cl_ulong end = CL_PARTITION_BY_NAMES_LIST_END_EXT;
  const std::pair<SchemeExt, cl_int> extension[] = {
      {{CL_DEVICE_PARTITION_EQUALLY, 1, 0}, CL_INVALID_PROPERTY},
      {{CL_DEVICE_PARTITION_EQUALLY_EXT, 21, 0}, CL_INVALID_PARTITION_COUNT_EXT},
      {{CL_DEVICE_PARTITION_BY_NAMES_EXT, 20, end, 0}, CL_INVALID_PARTITION_NAME_EXT},
      {{CL_DEVICE_PARTITION_BY_NAMES_EXT, 3, 3, end, 0}, CL_INVALID_PARTITION_NAME_EXT},
  };
  for (const auto& [scheme, error] : extension)
    EXPECT_EQ(clCreateSubDevicesEXT(device, scheme.data(), 2, parts, nullptr), error) << scheme[1];
}

TEST_F(SubDevices, TheExtensionPicksUnitsByName) {
  const auto create = reinterpret_cast<clCreateSubDevicesEXT_fn>(
      clGetExtensionFunctionAddressForPlatform(platform, "clCreateSubDevicesEXT"));
  ASSERT_NE(create, nullptr);
  const SchemeExt names{CL_DEVICE_PARTITION_BY_NAMES_EXT,   0, 7, 19,
                        CL_PARTITION_BY_NAMES_LIST_END_EXT, 0};
  cl_device_id part = nullptr;
  ASSERT_EQ(create(device, names.data(), 1, &part, nullptr), CL_SUCCESS);
  EXPECT_EQ(units_of({part})[0], 3U);
  EXPECT_EQ(query_list<cl_ulong>(clGetDeviceInfo, part, CL_DEVICE_PARTITION_STYLE_EXT), names);

  // What was built for the whole device runs on a part of it.
  queue = clCreateCommandQueue(context, part, 0, nullptr);
  EXPECT_EQ(query<cl_device_id>(clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE), part);
  cl_kernel kernel = build(increment);
  cl_mem memory = buffer(std::vector(4096, 1));
  set_arguments(kernel, memory);
  EXPECT_EQ(launch(kernel, 4096), CL_SUCCESS);
  EXPECT_EQ(read(memory), std::vector(4096, 2));
}

TEST_F(SubDevices, ReportTheBuildOfAParentInTheSameContext) {
  const DeviceList both{split(device, {CL_DEVICE_PARTITION_EQUALLY, 10, 0})[0], device};
  context = clCreateContext(nullptr, 2, both.data(), nullptr, nullptr, nullptr);
  cl_program program = source_program(increment);
  ASSERT_EQ(clBuildProgram(program, 1, &device, "", nullptr, nullptr), CL_SUCCESS);
  cl_build_status built = CL_BUILD_NONE;
  clGetProgramBuildInfo(program, both[0], CL_PROGRAM_BUILD_STATUS, sizeof built, &built, nullptr);
  EXPECT_EQ(built, CL_BUILD_SUCCESS);
}

TEST_F(SubDevices, EachHasItsOwnBuild) {
  const DeviceList parts = split(device, {CL_DEVICE_PARTITION_EQUALLY, 5, 0});
  context = clCreateContext(nullptr, 3, parts.data(), nullptr, nullptr, nullptr);
  for (cl_device_id stranger : {device, parts[3]}) {
    clCreateCommandQueue(context, stranger, 0, &status);
    EXPECT_EQ(status, CL_INVALID_DEVICE);
  }

  cl_program program = source_program("kernel void k(global int* o) { o[N] = N + 7; }");
  EXPECT_EQ(clBuildProgram(program, 1, &parts[3], "", nullptr, nullptr), CL_INVALID_DEVICE);
  EXPECT_EQ(clBuildProgram(program, 1, &parts[0], "-DN=0", nullptr, nullptr), CL_SUCCESS);
  EXPECT_EQ(clBuildProgram(program, 1, &parts[1], "-DN=1", nullptr, nullptr), CL_SUCCESS);
  cl_kernel kernel = clCreateKernel(program, "k", nullptr);
  cl_mem memory = buffer({0, 0});
  set_arguments(kernel, memory);
  for (int i = 0; i < 3; ++i) {
    queue = clCreateCommandQueue(context, parts[i], 0, nullptr);
    EXPECT_EQ(launch(kernel, 1), i < 2 ? CL_SUCCESS : CL_INVALID_PROGRAM_EXECUTABLE);
    clFinish(queue);
  }
  EXPECT_EQ(read(memory), (std::vector{7, 8}));

  program = source_program("kernel void k(T x) {}");
  clBuildProgram(program, 1, &parts[0], "-DT=int", nullptr, nullptr);
  clBuildProgram(program, 1, &parts[1], "-DT=long", nullptr, nullptr);
  clCreateKernel(program, "k", &status);
  EXPECT_EQ(status, CL_INVALID_KERNEL_DEFINITION);
}

TEST(TimedSubDevices, AQuarterOfTheUnitsTakesFourTimesAsLong) {
  expect_with("TAIGA_TIMING", "1", [] {
    Session s;
    cl_kernel kernel = s.build(R"(kernel void k(global float* o, int n) {
        float x = get_global_id(0);
        for (int i = 0; i < n; ++i) x = x * x + 0.5f;
        if (x == 0) *o = x; })");
    Api::set_arguments(kernel, s.buffer({0}), 300);
    const auto nanoseconds = [&](cl_device_id device) {
      s.queue = clCreateCommandQueue(s.context, device, CL_QUEUE_PROFILING_ENABLE, nullptr);
      cl_event event = nullptr;
      // Six groups for each unit of the whole chip, which holds them all at once.
      s.launch(kernel, std::size_t{256} * 120, nullptr, &event);
      clWaitForEvents(1, &event);
      return double(
          Api::query<cl_ulong>(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END) -
          Api::query<cl_ulong>(clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_START));
    };
    cl_device_id quarter = split(s.device, {CL_DEVICE_PARTITION_EQUALLY, 5, 0})[1];
    EXPECT_NEAR(nanoseconds(quarter) / nanoseconds(s.device), 4, 0.3);
  });
}

class OfflineDevices : public Api {
protected:
  OfflineDevices() {
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                                reinterpret_cast<cl_context_properties>(platform),
                                                CL_CONTEXT_OFFLINE_DEVICES_AMD, 1, 0};
    context = clCreateContextFromType(properties, CL_DEVICE_TYPE_ALL, nullptr, nullptr, nullptr);
    for (cl_device_id each :
         query_list<cl_device_id>(clGetContextInfo, context, CL_CONTEXT_DEVICES))
      EXPECT_TRUE(named.emplace(query_text(clGetDeviceInfo, each, CL_DEVICE_NAME), each).second);
  }

  std::map<std::string, cl_device_id> named;
};

TEST_F(OfflineDevices, AreOnlyCompiledFor) {
  EXPECT_EQ(named.at("Cypress"), device);
  cl_device_id cedar = named.at("Cedar");
  EXPECT_EQ(query<cl_bool>(clGetDeviceInfo, cedar, CL_DEVICE_AVAILABLE), cl_bool{CL_FALSE});
  EXPECT_EQ(query<std::size_t>(clGetDeviceInfo, cedar, CL_DEVICE_MAX_WORK_GROUP_SIZE), 128U);
  clCreateCommandQueue(context, cedar, 0, &status);
  EXPECT_EQ(status, CL_INVALID_DEVICE);
  clCreateContext(nullptr, 1, &cedar, nullptr, nullptr, &status);
  EXPECT_EQ(status, CL_DEVICE_NOT_AVAILABLE);

  cl_program program = source_program(increment);
  EXPECT_EQ(clBuildProgram(program, 1, &cedar, "", nullptr, nullptr), CL_SUCCESS);
  clCreateKernel(program, "k", &status);
  EXPECT_EQ(status, CL_INVALID_PROGRAM_EXECUTABLE);
}

TEST_F(OfflineDevices, EachGetsItsOwnBinaryOrLog) {
  cl_program program =
      source_program("#ifdef __Cedar__\n#error too small\n#endif\nkernel void k() {}");
  EXPECT_EQ(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr), CL_BUILD_PROGRAM_FAILURE);
  std::size_t count = SIZE_MAX; // As AMD's samples ask for it.
  clGetProgramInfo(program, CL_PROGRAM_NUM_DEVICES, sizeof count, &count, nullptr);
  ASSERT_EQ(count, named.size());

  const auto devices = query_list<cl_device_id>(clGetProgramInfo, program, CL_PROGRAM_DEVICES);
  const auto sizes = query_list<std::size_t>(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
  std::vector<std::vector<unsigned char>> binaries(sizes.begin(), sizes.end());
  std::vector<const unsigned char*> pointers;
  for (const auto& binary : binaries)
    pointers.push_back(binary.data());
  clGetProgramInfo(program, CL_PROGRAM_BINARIES, count * sizeof(void*),
                   static_cast<void*>(pointers.data()), nullptr);

  for (std::size_t i = 0; i < count; ++i) {
    device = devices[i];
    const bool is_cedar = device == named.at("Cedar");
    EXPECT_EQ(build_log(program).find("too small") != std::string::npos, is_cedar);
    EXPECT_EQ(sizes[i] == 0, is_cedar);
    if (is_cedar) continue;
    for (cl_device_id loader : devices) {
      clCreateProgramWithBinary(context, 1, &loader, &sizes[i], &pointers[i], nullptr, &status);
      EXPECT_EQ(status, loader == device ? CL_SUCCESS : CL_INVALID_BINARY);
    }
  }
}

TEST(Vendor, AmdHasTheNamesIdsAndMacrosOfItsDriver) {
  expect_with("TAIGA_VENDOR", "amd", [] {
    const Session s;
    const auto of_device = [&](cl_uint name) {
      return Api::query_text(clGetDeviceInfo, s.device, name);
    };
    EXPECT_EQ(Api::query_text(clGetPlatformInfo, s.platform, CL_PLATFORM_NAME),
              "AMD Accelerated Parallel Processing");
    EXPECT_EQ(Api::query_text(clGetPlatformInfo, s.platform, CL_PLATFORM_EXTENSIONS),
              "cl_khr_icd cl_amd_event_callback cl_amd_offline_devices");
    EXPECT_EQ(of_device(CL_DEVICE_VENDOR), "Advanced Micro Devices, Inc.");
    EXPECT_EQ(of_device(CL_DEVICE_VERSION), "OpenCL 1.1 AMD-APP-SDK-v2.5 (684.213)");
    EXPECT_TRUE(of_device(CL_DRIVER_VERSION).starts_with("CAL 1.4."));
    EXPECT_EQ(of_device(CL_DEVICE_BOARD_NAME_AMD), "Radeon HD 5870");
    for (const auto& [name, value] : {std::pair<cl_uint, cl_uint>(CL_DEVICE_VENDOR_ID, 0x1002),
                                      {CL_DEVICE_SIMD_WIDTH_AMD, 16},
                                      {CL_DEVICE_SIMD_INSTRUCTION_WIDTH_AMD, 5},
                                      {CL_DEVICE_GLOBAL_MEM_CHANNELS_AMD, 8}})
      EXPECT_EQ(Api::query<cl_uint>(clGetDeviceInfo, s.device, name), value);

    const auto free_kib = [&] {
      return Api::query<std::size_t>(clGetDeviceInfo, s.device, CL_DEVICE_GLOBAL_FREE_MEMORY_AMD);
    };
    const std::size_t before = free_kib();
    cl_mem memory = s.buffer(std::vector(1024, 0));
    EXPECT_EQ(before - free_kib(), 4U);

    cl_kernel kernel = s.build("kernel void k(global int* o) { *o = __AMD__ + __AMDIL__ + __GPU__ +"
                               "__Cypress__ + __Cypress + cl_amd_vec3; }");
    Api::set_arguments(kernel, memory);
    s.launch(kernel, 1);
    EXPECT_EQ(s.read(memory)[0], 6);
  });
}

} // namespace
} // namespace taiga::icd
