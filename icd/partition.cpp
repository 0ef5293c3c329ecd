// Sub-devices, in the two spellings that they have: OpenCL 1.2's and cl_ext_device_fission's.
#include "icd/device.h"
#include "icd/entry.h"
#include "icd/platform.h"

#include <algorithm>

namespace taiga::icd {
namespace {

using Units = std::vector<std::uint32_t>;

/// Reads a list of properties, and deals out a device's compute units as it says.
template <class Property> class Partitioner {
public:
  Partitioner(const Device& device, const Property* properties)
      : units_(device.units()), next_(properties) {}

  cl_int run() {
    if (next_ == nullptr) return fail(CL_INVALID_VALUE, "the list of properties is NULL");
    TAIGA_CL_TRY(split(take()));
    if (take() != 0) return fail(CL_INVALID_VALUE, "the properties go on after the first scheme");
    return CL_SUCCESS;
  }

  std::vector<Units> parts;
  std::vector<cl_ulong> scheme; ///< All that was read.

private:
  static constexpr bool is_core = std::same_as<Property, cl_device_partition_property>;
  static constexpr cl_int bad_count =
      is_core ? CL_INVALID_DEVICE_PARTITION_COUNT : CL_INVALID_PARTITION_COUNT_EXT;

  cl_ulong take() { return scheme.emplace_back(*next_++); }

  cl_int split(cl_ulong how) {
    if (how == (is_core ? CL_DEVICE_PARTITION_EQUALLY : CL_DEVICE_PARTITION_EQUALLY_EXT))
      return split_equally();
    if (how == (is_core ? CL_DEVICE_PARTITION_BY_COUNTS : CL_DEVICE_PARTITION_BY_COUNTS_EXT))
      return split_by_counts();
    if (!is_core && how == CL_DEVICE_PARTITION_BY_NAMES_EXT) return pick_by_names();
    const bool blames_property = !is_core && platform().settings.cl_version == "1.1";
    return fail(blames_property ? CL_INVALID_PROPERTY : CL_INVALID_VALUE,
                "{:#x} is not a way in which the device can be partitioned", how);
  }

  cl_int split_equally() {
    const cl_ulong count = take();
    // Khronos's suite for 3.0 demands these codes, where the specification names none.
    const bool is_strict = is_core && platform().is_opencl_3();
    if (is_strict && count >= units_.size())
      return fail(count == units_.size() ? CL_DEVICE_PARTITION_FAILED : bad_count,
                  "parts of {} compute units do not divide a device of {}", count, units_.size());
    if (count == 0 || count > units_.size())
      return fail(is_core ? CL_INVALID_VALUE : bad_count,
                  "a sub-device has from 1 to {} compute units, not {}", units_.size(), count);
    while (count <= units_.size())
      deal(count);
    return CL_SUCCESS;
  }

  cl_int split_by_counts() {
    for (cl_ulong count = take(); count != 0; count = take()) {
      if (count > units_.size())
        return fail(bad_count, "sub-device {} asks for {} compute units, and {} are left",
                    parts.size(), static_cast<cl_long>(count), units_.size());
      deal(count);
    }
    return parts.empty() ? fail(bad_count, "the list of counts is empty") : CL_SUCCESS;
  }

  cl_int pick_by_names() {
    Units& picked = parts.emplace_back();
    // Programs end the list with -1 in 32 bits as well as in 64.
    const auto is_end = [](cl_ulong name) { return name == UINT64_MAX || name == UINT32_MAX; };
    for (cl_ulong name = take(); !is_end(name); name = take()) {
      if (name >= units_.size() || std::ranges::count(picked, units_[name]) != 0)
        return fail(CL_INVALID_PARTITION_NAME_EXT,
                    "compute unit {} is named twice, or is not among the device's {}", name,
                    units_.size());
      picked.push_back(units_[name]);
    }
    return picked.empty() ? fail(bad_count, "the list of names is empty") : CL_SUCCESS;
  }

  void deal(cl_ulong count) {
    const auto end = units_.begin() + static_cast<std::ptrdiff_t>(count);
    parts.emplace_back(units_.begin(), end);
    units_.erase(units_.begin(), end);
  }

  Units units_; ///< Those that no part has yet.
  const Property* next_;
};

template <class Property>
cl_int create_sub_devices(Device& device, const Property* properties, cl_uint capacity,
                          cl_device_id* handles, cl_uint* count) {
  Partitioner<Property> partitioner(device, properties);
  TAIGA_CL_TRY(partitioner.run());
  const std::vector<Units>& parts = partitioner.parts;
  // The extension makes as many as there is room for.
  const bool is_core = std::same_as<Property, cl_device_partition_property>;
  if (handles != nullptr && capacity < (is_core ? parts.size() : 1))
    return fail(CL_INVALID_VALUE, "there are {} sub-devices but room for {}", parts.size(),
                capacity);
  if (!is_core && handles == nullptr && count == nullptr)
    return fail(CL_INVALID_VALUE, "there is no room for the answer");

  for (std::size_t i = 0; handles != nullptr && i < parts.size() && i < capacity; ++i)
    handles[i] = publish(make<Device>(device, parts[i], partitioner.scheme));
  if (count != nullptr) *count = parts.size();
  return CL_SUCCESS;
}

} // namespace

void add_partition_entries(cl_icd_dispatch& table) {
  TAIGA_ENTRY(clCreateSubDevices, create_sub_devices<cl_device_partition_property>);
  TAIGA_ENTRY(clCreateSubDevicesEXT, create_sub_devices<cl_device_partition_property_ext>);
}

} // namespace taiga::icd
