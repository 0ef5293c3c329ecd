#include "compiler/compiler.h"

namespace taiga::compiler {
namespace {

struct Extension {
  std::string_view name;
  bool needs_fp64 = false;
};

constexpr Extension extensions[] = {
    {"cl_khr_global_int32_base_atomics"},
    {"cl_khr_global_int32_extended_atomics"},
    {"cl_khr_local_int32_base_atomics"},
    {"cl_khr_local_int32_extended_atomics"},
    {"cl_khr_byte_addressable_store"},
    {"cl_khr_3d_image_writes"},
    {"cl_khr_fp64", true},
    {"cl_ext_atomic_counters_32"},
    {"cl_amd_fp64", true},
    {"cl_amd_media_ops"},
    {"cl_amd_popcnt"},
    {"cl_amd_printf"},
};

} // namespace

std::vector<std::string_view> device_extensions(const isa::Chip& chip, const Settings& /*unused*/) {
  std::vector<std::string_view> names;
  for (const Extension& extension : extensions)
    if (chip.has_fp64 || !extension.needs_fp64) names.push_back(extension.name);
  return names;
}

} // namespace taiga::compiler
