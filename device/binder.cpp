#include "device/binder.h"

#include "isa/abi.h"

#include <algorithm>
#include <cstring>

namespace taiga::device {
namespace {

/// Memory of the device's own, with the spare dwords that the JIT's gathers may read.
std::span<std::byte> padded(std::vector<std::uint32_t>& storage, std::size_t dwords) {
  storage.resize(dwords + 4);
  return std::as_writable_bytes(std::span(storage).first(dwords));
}

} // namespace

/// Calls `visit(the counter in the GDS, its dword in memory)` for each that the launch binds.
void Binder::for_each_counter(const Launch& launch, auto visit) {
  if (gds_.empty()) return;
  for (std::size_t i = 0; i < launch.append_counters.size(); ++i) {
    const std::optional<Address> address = launch.append_counters[i];
    if (!address || *address > memory_.size() - 4) continue;
    visit(&gds_[isa::abi::declared_gds_bytes / 4 + i], memory_.at(*address));
  }
}

void Binder::begin_launch(const Plan& plan, const Launch& launch) {
  gds_.clear();
  sync_state_.clear();
  if (plan.uses({Space::gds})) padded(gds_, isa::gds_bytes / 4);
  for_each_counter(launch, [](void* counter, void* saved) { std::memcpy(counter, saved, 4); });
}

void Binder::end_launch(const Launch& launch) {
  for_each_counter(launch, [](void* counter, void* saved) { std::memcpy(saved, counter, 4); });
}

std::span<std::byte> Binder::memory_of(Space space, const isa::Kernel& kernel,
                                       const Launch& launch) {
  if (space.kind == Space::shared_registers)
    return padded(shared_registers_,
                  std::size_t{chip_.compute_units} * isa::register_count * 4 * max_lanes);
  if (space == sync_space) return padded(sync_state_, sizeof(SyncState) / 4);
  if (space.kind == Space::gds) return padded(gds_, isa::gds_bytes / 4);
  const unsigned llvm_resource = space.number - isa::abi::llvm_code_resource;
  if (kernel.abi == isa::Abi::llvm_r600 && space.kind == Space::resource && llvm_resource < 2) {
    const auto words = llvm_resource == 0 ? std::span(kernel.words) : launch.constant_buffers[0];
    llvm_resources_[llvm_resource].assign(words.begin(), words.end());
    return padded(llvm_resources_[llvm_resource], words.size());
  }
  const Surface& surface = surface_of(launch, space);
  if (surface.kind == SurfaceKind::unbound || surface.base > memory_.size())
    return {memory_.at(0), 0};
  return {memory_.at(surface.base),
          std::min<std::uint64_t>(surface.bytes, memory_.size() - surface.base)};
}

std::uint32_t Binder::value_of(Constant constant, const Plan& plan, const Launch& launch) const {
  const auto [x, y, z] = launch.group_size;
  const auto surface = [&]() -> const Surface& {
    return surface_of(launch, plan.spaces[constant.owner]);
  };
  switch (constant.kind) {
  case Constant::kcache: {
    const auto& count = launch.group_count;
    const auto [left, top, width, height] = launch.domain.value_or(Domain{});
    const std::array grid{x,        y,  z,    x * y * z, count[0], count[1],
                          count[2], 0U, left, top,       width,    height};
    if (constant.owner == isa::abi::grid_buffer && constant.value < grid.size())
      return grid[constant.value];
    const auto buffer = launch.constant_buffers[constant.owner];
    return constant.value < buffer.size() ? buffer[constant.value] : 0;
  }
  case Constant::limit:
    return std::max(space_bytes_[constant.owner] + 1, constant.value) - constant.value;
  case Constant::extent:
    if (surface().kind != SurfaceKind::buffer || constant.value != 0)
      return surface().extent[constant.value];
    return space_bytes_[constant.owner] / std::max(surface().stride, 1U);
  case Constant::pitch: return constant.value == 1 ? surface().row_pitch : surface().slice_pitch;
  case Constant::group_size: return launch.group_size[constant.value];
  case Constant::domain_origin: {
    const Domain domain = launch.domain.value_or(Domain{});
    return constant.value == 0 ? domain.x : domain.y;
  }
  case Constant::waves_in_group: return (x * y * z + plan.lanes - 1) / plan.lanes;
  default: return constant.value;
  }
}

void Binder::bind(Variant& variant, const isa::Kernel& kernel, const Launch& launch) {
  const Plan& plan = variant.plan;
  variant.spaces.resize(plan.spaces.size());
  space_bytes_.resize(plan.spaces.size());
  for (std::size_t i = 0; i < plan.spaces.size(); ++i) {
    const std::span<std::byte> bytes = memory_of(plan.spaces[i], kernel, launch);
    variant.spaces[i] = bytes.data();
    space_bytes_[i] = bytes.size();
  }
  space_bytes_[lds_space] = variant.lds_bytes =
      std::min((launch.lds_bytes_for(kernel) + 3) / 4 * 4, chip_.lds_bytes);
  space_bytes_[private_space] = plan.private_bytes;

  variant.constants.resize(plan.constants.size());
  variant.constant_rows.resize(plan.constants.size());
  for (std::size_t i = 0; i < plan.constants.size(); ++i) {
    const std::uint32_t value = value_of(plan.constants[i], plan, launch);
    if (std::exchange(variant.constants[i], value) != value)
      variant.constant_rows[i].lanes.fill(value);
  }
}

} // namespace taiga::device
