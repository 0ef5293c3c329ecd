#include "compiler/compiler.h"
#include "compiler/options.h"
#include "icd/entry.h"
#include "icd/platform.h"
#include "icd/versions.h"
#include "il/metadata.h"
#include "isa/chip_timing.h"
#include "support/hash.h"

#include <array>
#include <chrono>
#include <fmt/format.h>
#include <optional>

namespace taiga::icd {
namespace {

constexpr cl_device_fp_config ieee_arithmetic =
    CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF;

constexpr cl_device_atomic_capabilities atomic_capabilities =
    CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_ORDER_ACQ_REL |
    CL_DEVICE_ATOMIC_ORDER_SEQ_CST | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP |
    CL_DEVICE_ATOMIC_SCOPE_DEVICE;

std::optional<cl_uint> uint_property(cl_device_info name, const isa::Chip& chip) {
  switch (name) {
  case CL_DEVICE_VENDOR_ID: return platform().identity.vendor_id;
  case CL_DEVICE_MAX_COMPUTE_UNITS:
  case CL_DEVICE_PARTITION_MAX_SUB_DEVICES: return chip.compute_units;
  case CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS: return 3;
  case CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR:
  case CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR:
  case CL_DEVICE_MAX_SAMPLERS: return 16;
  case CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT:
  case CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT:
  case CL_DEVICE_MAX_WRITE_IMAGE_ARGS:
  case CL_DEVICE_MAX_CONSTANT_ARGS: return 8;
  case CL_DEVICE_MAX_ATOMIC_COUNTERS_EXT: return il::max_counters;
  case CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT:
  case CL_DEVICE_NATIVE_VECTOR_WIDTH_INT:
  case CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT:
  case CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT: return 4;
  case CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG:
  case CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG: return 2;
  case CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE:
  case CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE: return chip.has_fp64 ? 2 : 0;
  case CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF:
  case CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF:
  case CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE:
  case CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT:
  case CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT:
  case CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT: return 0;
  case CL_DEVICE_MAX_CLOCK_FREQUENCY: return chip.engine_mhz;
  case CL_DEVICE_ADDRESS_BITS: return 32;
  case CL_DEVICE_MAX_READ_IMAGE_ARGS:
  case CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE: return 128;
  case CL_DEVICE_MEM_BASE_ADDR_ALIGN: return limits::base_alignment * 8;
  case CL_DEVICE_GLOBAL_MEM_CACHE_TYPE: return CL_NONE;
  case CL_DEVICE_LOCAL_MEM_TYPE: return CL_LOCAL;
  case CL_DEVICE_ERROR_CORRECTION_SUPPORT:
  case CL_DEVICE_HOST_UNIFIED_MEMORY: return CL_FALSE;
  case CL_DEVICE_IMAGE_SUPPORT:
  case CL_DEVICE_ENDIAN_LITTLE:
  case CL_DEVICE_COMPILER_AVAILABLE:
  case CL_DEVICE_LINKER_AVAILABLE:
  case CL_DEVICE_PREFERRED_INTEROP_USER_SYNC: return CL_TRUE;
  default: return {};
  }
}

std::optional<std::size_t> size_property(cl_device_info name, const isa::Chip& chip) {
  switch (name) {
  case CL_DEVICE_MAX_WORK_GROUP_SIZE: return chip.max_group_size;
  case CL_DEVICE_IMAGE2D_MAX_WIDTH:
  case CL_DEVICE_IMAGE2D_MAX_HEIGHT: return limits::image_2d_size;
  case CL_DEVICE_IMAGE3D_MAX_WIDTH:
  case CL_DEVICE_IMAGE3D_MAX_HEIGHT:
  case CL_DEVICE_IMAGE3D_MAX_DEPTH: return limits::image_3d_size;
  case CL_DEVICE_IMAGE_MAX_BUFFER_SIZE: return limits::image_buffer_size;
  case CL_DEVICE_IMAGE_MAX_ARRAY_SIZE: return limits::image_array_size;
  case CL_DEVICE_MAX_PARAMETER_SIZE: return limits::parameter_bytes;
  case CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: return chip.wavefront_size;
  case CL_DEVICE_PROFILING_TIMER_RESOLUTION: return 1;
  case CL_DEVICE_PRINTF_BUFFER_SIZE: return limits::printf_bytes;
  default: return {};
  }
}

std::optional<cl_ulong> ulong_property(cl_device_info name, const isa::Chip& chip) {
  switch (name) {
  case CL_DEVICE_TYPE: return CL_DEVICE_TYPE_GPU;
  case CL_DEVICE_MAX_MEM_ALLOC_SIZE: return limits::allocation_bytes(chip);
  case CL_DEVICE_SINGLE_FP_CONFIG: return ieee_arithmetic | (chip.has_fp64 ? CL_FP_FMA : 0);
  case CL_DEVICE_DOUBLE_FP_CONFIG:
    return chip.has_fp64 ? ieee_arithmetic | CL_FP_FMA | CL_FP_DENORM : 0;
  case CL_DEVICE_HALF_FP_CONFIG:
  case CL_DEVICE_GLOBAL_MEM_CACHE_SIZE:
  case CL_DEVICE_PARTITION_AFFINITY_DOMAIN: return 0;
  case CL_DEVICE_GLOBAL_MEM_SIZE: return chip.memory_bytes;
  case CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE: return 65536;
  case CL_DEVICE_LOCAL_MEM_SIZE: return chip.lds_bytes;
  case CL_DEVICE_EXECUTION_CAPABILITIES: return CL_EXEC_KERNEL;
  case CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES:
  case CL_DEVICE_ATOMIC_FENCE_CAPABILITIES: return atomic_capabilities;
  case CL_DEVICE_QUEUE_PROPERTIES: return limits::queue_properties;
  default: return {};
  }
}

/// Of cl_amd_device_attribute_query.
std::optional<cl_uint> amd_uint_property(cl_device_info name, const isa::Chip& chip) {
  switch (name) {
  case CL_DEVICE_SIMD_PER_COMPUTE_UNIT_AMD:
  case CL_DEVICE_AVAILABLE_ASYNC_QUEUES_AMD: return 1;
  case CL_DEVICE_SIMD_WIDTH_AMD: return chip.wavefront_size / 4;
  case CL_DEVICE_SIMD_INSTRUCTION_WIDTH_AMD: return 5;
  case CL_DEVICE_WAVEFRONT_WIDTH_AMD: return chip.wavefront_size;
  case CL_DEVICE_GLOBAL_MEM_CHANNELS_AMD: return chip.memory_channels;
  case CL_DEVICE_GLOBAL_MEM_CHANNEL_BANKS_AMD: return chip.timing->dram_banks;
  case CL_DEVICE_GLOBAL_MEM_CHANNEL_BANK_WIDTH_AMD: return chip.timing->channel_interleave_bytes;
  case CL_DEVICE_LOCAL_MEM_SIZE_PER_COMPUTE_UNIT_AMD: return chip.lds_bytes;
  case CL_DEVICE_LOCAL_MEM_BANKS_AMD: return chip.lds_banks;
  case CL_DEVICE_GFXIP_MAJOR_AMD: return 4;
  case CL_DEVICE_GFXIP_MINOR_AMD:
  case CL_DEVICE_PCIE_ID_AMD:
  case CL_DEVICE_THREAD_TRACE_SUPPORTED_AMD: return 0;
  default: return {};
  }
}

/// From the time of an event to the time since the epoch. The card's own clock has no date.
cl_ulong profiling_timer_offset() {
  using namespace std::chrono;
  if (platform().settings.timing) return 0;
  const nanoseconds offset =
      system_clock::now().time_since_epoch() - steady_clock::now().time_since_epoch();
  return offset.count();
}

/// In all and in one piece, in KiB.
std::array<std::size_t, 2> free_memory(const Device& device) {
  if (!device.is_online || !card().power_on()) return {};
  // Several cards draw on one pool.
  const auto kibibytes = [&](std::uint64_t bytes) {
    return std::min(bytes, device.chip.memory_bytes) >> 10;
  };
  return {kibibytes(card().memory().free_bytes()), kibibytes(card().memory().largest_hole())};
}

cl_int get_amd_info(const Device& device, cl_device_info name, const Reply& reply) {
  if (const auto value = amd_uint_property(name, device.chip)) return reply.value<cl_uint>(*value);
  switch (name) {
  case CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_AMD:
  case CL_DEVICE_MAX_WORK_GROUP_SIZE_AMD:
    return reply.value<std::size_t>(device.chip.max_group_size);
  case CL_DEVICE_BOARD_NAME_AMD: return reply.text(device.chip.board);
  case CL_DEVICE_PROFILING_TIMER_OFFSET_AMD: return reply.value<cl_ulong>(profiling_timer_offset());
  case CL_DEVICE_GLOBAL_FREE_MEMORY_AMD: {
    // Programs ask for the first figure alone, too.
    const auto kibibytes = free_memory(device);
    if (reply.capacity == sizeof kibibytes[0]) return reply.value<std::size_t>(kibibytes[0]);
    return reply.list(kibibytes);
  }
  case CL_DEVICE_TOPOLOGY_AMD: // Six words, of which the first says that it is on no known bus.
    return reply.list(std::array<cl_uint, 6>{});
  default: return unknown_query(name);
  }
}

/// The status of the reply, if the query is about partitions.
std::optional<cl_int> get_partition_info(const Device& device, cl_device_info name,
                                         const Reply& reply) {
  switch (name) {
  case CL_DEVICE_PARENT_DEVICE:
  case CL_DEVICE_PARENT_DEVICE_EXT: return reply.value<cl_device_id>(device.parent.get());
  case CL_DEVICE_REFERENCE_COUNT:
  case CL_DEVICE_REFERENCE_COUNT_EXT:
    return reply.value<cl_uint>(device.parent ? device.reference_count() : 1);
  case CL_DEVICE_PARTITION_TYPE:
  case CL_DEVICE_PARTITION_STYLE_EXT:
    return device.parent ? reply.list(device.scheme) : reply.value<cl_ulong>(0);
  case CL_DEVICE_PARTITION_PROPERTIES:
    return reply.list(std::array<cl_device_partition_property, 2>{CL_DEVICE_PARTITION_EQUALLY,
                                                                  CL_DEVICE_PARTITION_BY_COUNTS});
  case CL_DEVICE_PARTITION_TYPES_EXT:
    return reply.list(std::array<cl_device_partition_property_ext, 3>{
        CL_DEVICE_PARTITION_EQUALLY_EXT, CL_DEVICE_PARTITION_BY_COUNTS_EXT,
        CL_DEVICE_PARTITION_BY_NAMES_EXT});
  case CL_DEVICE_AFFINITY_DOMAINS_EXT: return reply.nothing();
  default: return {};
  }
}

/// The answers by which OpenCL 3.0 says that an optional feature is absent.
std::optional<cl_int> deny_feature(cl_device_info name, const Reply& reply) {
  switch (name) {
  case CL_DEVICE_IMAGE_PITCH_ALIGNMENT:
  case CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT:
  case CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS:
  case CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE:
  case CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE:
  case CL_DEVICE_MAX_ON_DEVICE_QUEUES:
  case CL_DEVICE_MAX_ON_DEVICE_EVENTS:
  case CL_DEVICE_PIPE_SUPPORT:
  case CL_DEVICE_MAX_PIPE_ARGS:
  case CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS:
  case CL_DEVICE_PIPE_MAX_PACKET_SIZE:
  case CL_DEVICE_MAX_NUM_SUB_GROUPS:
  case CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS:
  case CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT:
  case CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT:
  case CL_DEVICE_LUID_VALID_KHR:
  case CL_DEVICE_NODE_MASK_KHR: return reply.value<cl_uint>(0);
  case CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT:
    return reply.value<cl_bool>(platform().is_opencl_3());
  case CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE:
  case CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE: // These two are a size_t, which is as wide.
  case CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES:
  case CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES:
  case CL_DEVICE_SVM_CAPABILITIES:
  case CL_DEVICE_LUID_KHR: return reply.value<cl_ulong>(0);
  case CL_DEVICE_IL_VERSION: return reply.text("");
  case CL_DEVICE_ILS_WITH_VERSION:
  case CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION: return reply.nothing();
  default: return {};
  }
}

std::array<std::uint64_t, 2> uuid_of(const std::string& name) {
  return {hash_bytes(name, 0), hash_bytes(name, 1)};
}

std::optional<cl_int> get_version_info(const Device& device, cl_device_info name,
                                       const Reply& reply) {
  const Settings& settings = platform().settings;
  const isa::Chip& chip = device.chip;
  const unsigned version = compiler::device_version(settings);
  const unsigned language = compiler::default_language_version(settings);
  switch (name) {
  case CL_DEVICE_NUMERIC_VERSION: return reply.value<cl_version>(numeric_version(version));
  case CL_DEVICE_OPENCL_C_VERSION:
    return reply.text(fmt::format("OpenCL C {}.{} ", language / 100, language / 10 % 10));
  case CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR:
    return reply.value<cl_version>(numeric_version(language));
  case CL_DEVICE_OPENCL_C_ALL_VERSIONS: {
    std::vector<cl_name_version> languages;
    for (const unsigned each : compiler::language_versions)
      if (each <= version) languages.push_back(name_with_version("OpenCL C", each));
    return reply.list(languages);
  }
  case CL_DEVICE_OPENCL_C_FEATURES:
    if (!platform().is_opencl_3()) return reply.nothing();
    return give_with_version(reply, compiler::language_features(chip), 300);
  case CL_DEVICE_EXTENSIONS_WITH_VERSION:
    return give_with_version(reply, compiler::device_extensions(chip, settings), 100);
  // Taiga has never been submitted to Khronos, and the answer must have the form of a date.
  case CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED: return reply.text("v0000-01-01-00");
  case CL_DEVICE_UUID_KHR:
    return reply.list(uuid_of(fmt::format("{} on {} {}", chip.name, chip.board, device.card)));
  case CL_DRIVER_UUID_KHR: return reply.list(uuid_of(platform().identity.driver_version));
  default: return {};
  }
}

cl_int get_device_info(Device& device, cl_device_info name, Reply reply) {
  const isa::Chip& chip = device.partition ? device.partition->chip : device.chip;
  if (const auto value = uint_property(name, chip)) return reply.value<cl_uint>(*value);
  if (const auto value = size_property(name, chip)) return reply.value<std::size_t>(*value);
  if (const auto value = ulong_property(name, chip)) return reply.value<cl_ulong>(*value);
  if (const auto status = get_partition_info(device, name, reply)) return *status;
  if (const auto status = get_version_info(device, name, reply)) return *status;
  if (const auto status = deny_feature(name, reply)) return *status;
  const Settings& settings = platform().settings;
  const Identity& identity = platform().identity;
  switch (name) {
  case CL_DEVICE_NAME: return reply.text(chip.name);
  case CL_DEVICE_VENDOR: return reply.text(identity.vendor);
  case CL_DRIVER_VERSION: return reply.text(identity.driver_version);
  case CL_DEVICE_PROFILE: return reply.text("FULL_PROFILE");
  case CL_DEVICE_VERSION: return reply.text(identity.version);
  case CL_DEVICE_EXTENSIONS:
    return reply.text(fmt::to_string(fmt::join(compiler::device_extensions(chip, settings), " ")));
  case CL_DEVICE_BUILT_IN_KERNELS: return reply.text("");
  case CL_DEVICE_MAX_WORK_ITEM_SIZES: {
    const std::size_t size = chip.max_group_size;
    return reply.list(std::array{size, size, size});
  }
  case CL_DEVICE_PLATFORM: return reply.value<cl_platform_id>(&platform());
  case CL_DEVICE_AVAILABLE: return reply.value<cl_bool>(device.is_online ? CL_TRUE : CL_FALSE);
  default:
    return settings.vendor == "amd" ? get_amd_info(device, name, reply) : unknown_query(name);
  }
}

} // namespace

void add_device_info_entries(cl_icd_dispatch& table) {
  TAIGA_ENTRY(clGetDeviceInfo, get_device_info);
}

} // namespace taiga::icd
