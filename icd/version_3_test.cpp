// --cl-version 3.0: the calls, the answers and the language.
#include "icd/testing/api_fixture.h"
#include "icd/testing/own_process.h"

#include <CL/cl_ext.h>
#include <bit>
#include <numeric>

namespace taiga::icd {
namespace {

void expect_under_3_0(const std::function<void(Session&)>& scenario) {
  expect_with("TAIGA_CL_VERSION", "3.0", [&] {
    Session session;
    scenario(session);
  });
}

cl_kernel build_as_3_0(const Session& s, const std::string& source, const std::string& more = "") {
  cl_program program = s.source_program(source.c_str());
  const std::string options = "-cl-std=CL3.0 " + more;
  EXPECT_EQ(clBuildProgram(program, 0, nullptr, options.c_str(), nullptr, nullptr), CL_SUCCESS)
      << s.build_log(program);
  return clCreateKernel(program, "k", nullptr);
}

TEST(Version3, TheLanguageHasTheFeaturesThatTheDeviceLists) {
  expect_under_3_0([](Session& s) {
    EXPECT_EQ(Api::query<cl_version>(clGetDeviceInfo, s.device, CL_DEVICE_NUMERIC_VERSION),
              cl_version{CL_MAKE_VERSION(3, 0, 0)});
    EXPECT_EQ(Api::query_text(clGetDeviceInfo, s.device, CL_DEVICE_OPENCL_C_VERSION),
              "OpenCL C 1.2 ");
    std::string sum = "0";
    const auto features =
        Api::query_list<cl_name_version>(clGetDeviceInfo, s.device, CL_DEVICE_OPENCL_C_FEATURES);
    for (const cl_name_version& feature : features)
      sum.append(" + ").append(feature.name);
    const std::string source = R"(
        #if __opencl_c_generic_address_space || __opencl_c_pipes || __opencl_c_subgroups || \
            __opencl_c_read_write_images
        #error
        #endif
        kernel void k(global int* o) { o[0] = __OPENCL_VERSION__; o[1] = __OPENCL_C_VERSION__;
                                       o[2] = SUM; })";
    cl_mem out = s.buffer({0, 0, 0});
    const auto run = [&](cl_kernel kernel) {
      Api::set_arguments(kernel, out);
      s.launch(kernel, 1);
      return s.read(out);
    };
    EXPECT_EQ(run(build_as_3_0(s, "#define SUM " + sum + source)), (std::vector{300, 300, 8}));
    EXPECT_EQ(run(s.build(("#define SUM 0" + source).c_str())), (std::vector{300, 120, 0}));
  });
}

TEST(Version3, WorkItemFunctionsAndCtz) {
  expect_under_3_0([](Session& s) {
    cl_kernel kernel = build_as_3_0(s, R"(kernel void k(global int* o) {
        local int ids[6];
        ids[get_local_linear_id()] = get_global_linear_id();
        work_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_work_group);
        if (get_global_id(0) != 13 || get_global_id(1) != 25) return;
        vstore4((int4)(ids[0], ids[5], get_local_linear_id(), get_enqueued_local_size(1)), 0, o);
        vstore4((int4)(ctz(o[8]), ctz((char)o[9]), ctz((long)o[8] << 40), ctz((int3)(INT_MIN)).z), 1, o);
      })");
    cl_mem out = s.buffer({0, 0, 0, 0, 0, 0, 0, 0, 24, 256});
    Api::set_arguments(kernel, out);
    const std::size_t offset[] = {10, 20}, global[] = {4, 6}, local[] = {2, 3};
    clEnqueueNDRangeKernel(s.queue, kernel, 2, offset, global, local, 0, nullptr, nullptr);
    EXPECT_EQ(s.read(out), (std::vector{14, 23, 5, 3, 3, 8, 43, 31, 24, 256}));
  });
}

void expect_work_group_functions(Session& s) {
  cl_kernel kernel = build_as_3_0(s, R"(kernel void k(global int* o) {
      const int id = get_local_linear_id(), x = id * 37 % 101 - 50;
      global int* own = o + 6 * get_global_linear_id();
      own[0] = work_group_scan_inclusive_add(x);
      own[1] = work_group_scan_exclusive_max(x);
      own[2] = work_group_reduce_add((long)x << 33) >> 33;
      own[3] = work_group_reduce_min((float)x);
      own[4] = work_group_broadcast(x, 2, 1);
      own[5] = 2 * work_group_any(id == 149) + work_group_all(x);
    })");
  // Three wavefronts, of which the last is not full.
  const std::size_t global[] = {30, 10}, local[] = {30, 5};
  std::vector<int> xs, expected;
  for (int id = 0; id < 150; ++id)
    xs.push_back(id * 37 % 101 - 50);
  const int total = std::accumulate(xs.begin(), xs.end(), 0);
  for (int group = 0; group < 2; ++group) {
    int sum = 0, largest = INT_MIN;
    for (const int x : xs) {
      sum += x;
      expected.insert(expected.end(), {sum, largest, total, -50, xs[32], 2});
      largest = std::max(largest, x);
    }
  }
  cl_mem out = s.buffer(std::vector(expected.size(), 0));
  Api::set_arguments(kernel, out);
  clEnqueueNDRangeKernel(s.queue, kernel, 2, nullptr, global, local, 0, nullptr, nullptr);
  EXPECT_EQ(s.read(out), expected);
}

TEST(Version3, WorkGroupFunctions) { expect_under_3_0(expect_work_group_functions); }

TEST(Version3, WorkGroupFunctionsNeedNoLuck) {
  expect_with("TAIGA_PERTURB", "1", [] {
    setenv("TAIGA_CL_VERSION", "3.0", 1);
    Session session;
    expect_work_group_functions(session);
  });
}

TEST(Version3, AtomicsOfC11) {
  expect_under_3_0([](Session& s) {
    const char* source = R"(kernel void k(global atomic_int* o) {
        local atomic_uint in_group;
        int id = get_global_id(0);
        if (get_local_id(0) == 0) atomic_init(&in_group, 0);
        work_group_barrier(CLK_LOCAL_MEM_FENCE);
        atomic_fetch_add_explicit(&in_group, 2U, memory_order_relaxed, memory_scope_work_group);
        atomic_fetch_sub(o, 1);
        atomic_fetch_min_explicit(o + 1, -id, memory_order_acq_rel);

        global atomic_float* sum = (global atomic_float*)(o + 2);
        float seen = atomic_load(sum);
        while (!atomic_compare_exchange_weak(sum, &seen, seen + 1)) {}

        if (!atomic_flag_test_and_set(o + 3)) atomic_fetch_add(o + 4, 1);
        work_group_barrier(CLK_LOCAL_MEM_FENCE);
        if (id == 0) atomic_store(o + 5, (int)atomic_exchange(&in_group, 0U));
        if (id == 0) atomic_flag_clear(o + 6);
      })";
    for (const char* options : {"", "-cl-opt-disable"}) {
      cl_kernel kernel = build_as_3_0(s, source, options);
      cl_mem out = s.buffer({0, 0, 0, 0, 0, 0, 1});
      Api::set_arguments(kernel, out);
      s.launch(kernel, 512);
      EXPECT_EQ(s.read(out), (std::vector{-512, -511, std::bit_cast<int>(512.F), 1, 1, 512, 0}));
    }
  });
}

TEST(Version3, ObjectsKeepTheirListsOfProperties) {
  expect_under_3_0([](Session& s) {
    using List = std::vector<cl_properties>;
    const List profiled{CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
    s.queue = clCreateCommandQueueWithProperties(s.context, s.device, profiled.data(), nullptr);
    EXPECT_EQ(
        Api::query_list<cl_properties>(clGetCommandQueueInfo, s.queue, CL_QUEUE_PROPERTIES_ARRAY),
        profiled);

    const List linear{CL_SAMPLER_FILTER_MODE, CL_FILTER_LINEAR, 0};
    cl_sampler sampler = clCreateSamplerWithProperties(s.context, linear.data(), nullptr);
    EXPECT_EQ(Api::query_list<cl_properties>(clGetSamplerInfo, sampler, CL_SAMPLER_PROPERTIES),
              linear);
    EXPECT_EQ(Api::query<int>(clGetSamplerInfo, sampler, CL_SAMPLER_FILTER_MODE), CL_FILTER_LINEAR);
    EXPECT_EQ(Api::query<int>(clGetSamplerInfo, sampler, CL_SAMPLER_ADDRESSING_MODE),
              CL_ADDRESS_CLAMP);

    const List none{0};
    cl_mem buffer = clCreateBufferWithProperties(s.context, none.data(), 0, 4, nullptr, nullptr);
    EXPECT_EQ(Api::query_list<cl_properties>(clGetMemObjectInfo, buffer, CL_MEM_PROPERTIES), none);
    clCreateBufferWithProperties(s.context, linear.data(), 0, 4, nullptr, &s.status);
    EXPECT_EQ(s.status, CL_INVALID_PROPERTY);
    EXPECT_NE(clCreateBuffer(s.context, CL_MEM_KERNEL_READ_AND_WRITE, 4, nullptr, nullptr),
              nullptr);
  });
}

TEST(Version3, AContextCallsItsDestructorsNewestFirst) {
  expect_under_3_0([](Session& s) {
    static std::string calls;
    const auto note = [](cl_context, void* letter) { calls += *static_cast<char*>(letter); };
    std::string letters = "ab";
    for (char& letter : letters)
      clSetContextDestructorCallback(s.context, note, &letter);
    clReleaseContext(s.context);
    EXPECT_EQ(calls, "");
    clReleaseCommandQueue(s.queue);
    EXPECT_EQ(calls, "ba");
  });
}

TEST(Version3, LaunchesOfClonesAndOfNothing) {
  expect_under_3_0([](Session& s) {
    cl_kernel kernel = s.build("__attribute__((reqd_work_group_size(2, 1, 1)))"
                               "kernel void k(global int* o, int n) { o[get_global_id(0)] += n; }");
    cl_mem out = s.buffer({0, 0});
    Api::set_arguments(kernel, out, 1);
    cl_kernel clone = clCloneKernel(kernel, nullptr);
    Api::set_arguments(kernel, out, 10);
    EXPECT_EQ(s.launch(clone, 2), CL_SUCCESS);
    EXPECT_EQ(s.launch(kernel, 2), CL_SUCCESS);
    EXPECT_EQ(s.launch(kernel, 0), CL_SUCCESS);
    EXPECT_EQ(s.read(out), (std::vector{11, 11}));
  });
}

TEST(Version3, ErrorsAreThoseOfKhronossSuite) {
  expect_under_3_0([](Session& s) {
    cl_kernel kernel = build_as_3_0(s, "kernel void k(sampler_t s) {}", "-cl-no-subgroup-ifp");
    EXPECT_EQ(clSetKernelArg(kernel, 0, sizeof(cl_sampler), nullptr), CL_INVALID_SAMPLER);

    const auto divide = [&](cl_device_partition_property units) {
      const cl_device_partition_property equally[] = {CL_DEVICE_PARTITION_EQUALLY, units, 0};
      cl_uint count = 0;
      return clCreateSubDevices(s.device, equally, 0, nullptr, &count);
    };
    EXPECT_EQ(divide(19), CL_SUCCESS);
    EXPECT_EQ(divide(20), CL_DEVICE_PARTITION_FAILED);
    EXPECT_EQ(divide(21), CL_INVALID_DEVICE_PARTITION_COUNT);
  });
}

TEST(Version3, TheSuggestedLocalSizeIsThatOfALaunch) {
  expect_under_3_0([](Session& s) {
    const auto suggest = reinterpret_cast<clGetKernelSuggestedLocalWorkSizeKHR_fn>(
        clGetExtensionFunctionAddressForPlatform(s.platform,
                                                 "clGetKernelSuggestedLocalWorkSizeKHR"));
    cl_kernel kernel = s.build("kernel void k(global int* o) { *o = get_local_size(0); }");
    cl_mem out = s.buffer({0});
    Api::set_arguments(kernel, out);
    for (const std::size_t global : {7, 960, 1000}) {
      std::size_t local = 0;
      EXPECT_EQ(suggest(s.queue, kernel, 1, nullptr, &global, &local), CL_SUCCESS);
      s.launch(kernel, global);
      EXPECT_EQ(s.read(out)[0], int(local));
    }
  });
}

} // namespace
} // namespace taiga::icd
