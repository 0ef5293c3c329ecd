#include "compiler/compiler.h"

namespace taiga::compiler {
namespace {

enum Need : std::uint8_t { nothing, fp64, amd_vendor, opencl_3_0 };

struct Extension {
  std::string_view name;
  Need need = nothing;
};

constexpr Extension extensions[] = {
    {"cl_khr_global_int32_base_atomics"},
    {"cl_khr_global_int32_extended_atomics"},
    {"cl_khr_local_int32_base_atomics"},
    {"cl_khr_local_int32_extended_atomics"},
    {"cl_khr_byte_addressable_store"},
    {"cl_khr_3d_image_writes"},
    {"cl_khr_fp64", fp64},
    {"cl_khr_create_command_queue", opencl_3_0},
    {"cl_khr_device_uuid", opencl_3_0},
    {"cl_khr_extended_versioning", opencl_3_0},
    {"cl_khr_suggested_local_work_size", opencl_3_0},
    {"cl_ext_atomic_counters_32"},
    {"cl_ext_device_fission"},
    {"cl_amd_fp64", fp64},
    {"cl_amd_media_ops"},
    {"cl_amd_popcnt"},
    {"cl_amd_printf"},
    {"cl_amd_device_attribute_query", amd_vendor},
    {"cl_amd_vec3", amd_vendor},
};

bool is_met(Need need, const isa::Chip& chip, const Settings& settings) {
  switch (need) {
  case fp64: return chip.has_fp64;
  case amd_vendor: return settings.vendor == "amd";
  case opencl_3_0: return settings.cl_version == "3.0";
  default: return true;
  }
}

} // namespace

std::vector<std::string_view> device_extensions(const isa::Chip& chip, const Settings& settings) {
  std::vector<std::string_view> names;
  for (const Extension& extension : extensions)
    if (is_met(extension.need, chip, settings)) names.push_back(extension.name);
  return names;
}

std::vector<std::string_view> language_features(const isa::Chip& chip) {
  std::vector<std::string_view> names{"__opencl_c_int64",
                                      "__opencl_c_images",
                                      "__opencl_c_3d_image_writes",
                                      "__opencl_c_atomic_order_acq_rel",
                                      "__opencl_c_atomic_order_seq_cst",
                                      "__opencl_c_atomic_scope_device",
                                      "__opencl_c_work_group_collective_functions"};
  if (chip.has_fp64) names.emplace_back("__opencl_c_fp64");
  return names;
}

} // namespace taiga::compiler
