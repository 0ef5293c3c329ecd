#include "device/launch.h"

#include "isa/abi.h"

#include <algorithm>

namespace taiga::device {
namespace {

using isa::DataFormat;

/// A buffer seen as elements of another size. Textures keep their own format.
Surface view(Surface surface, std::uint32_t stride, DataFormat format) {
  if (surface.kind != SurfaceKind::buffer) return surface;
  surface.stride = stride;
  surface.format = {format};
  return surface;
}

Surface uncached(Surface surface) {
  surface.uncached = true;
  return surface;
}

constexpr Surface return_buffer{.kind = SurfaceKind::return_buffer, .stride = 4};

/// AMD's compiler indexes its fetch resources in elements, and numbers them irregularly.
void bind_amd_resources(Launch& launch, unsigned uav, const Surface& surface) {
  const Surface dwords = view(surface, 4, DataFormat::x32);
  if (uav == isa::abi::default_uav) {
    launch.resources[153] = dwords;
    launch.resources[173] = uncached(dwords);
    launch.resources[174] = view(surface, 8, DataFormat::x32_32);
    launch.resources[175] = view(surface, 16, DataFormat::x32_32_32_32);
  } else {
    launch.resources[154 + uav] = uncached(dwords);
    if (uav < 8) launch.resources[144 + uav + (uav >= 3 ? 1 : 0)] = dwords;
  }
  std::fill_n(&launch.resources[165], 8, return_buffer);
}

} // namespace

void bind_uav(Launch& launch, isa::Abi abi, unsigned uav, const Surface& surface) {
  if (uav >= isa::abi::uav_count) return;
  launch.rats[uav] = view(surface, 4, DataFormat::x32);
  if (uav == isa::abi::arena_uav && surface.kind == SurfaceKind::buffer) {
    launch.rats[isa::abi::arena_byte_rat] = view(surface, 1, DataFormat::x8);
    launch.rats[isa::abi::arena_short_rat] = view(surface, 2, DataFormat::x16);
  }
  const Surface bytes = view(surface, 1, DataFormat::x32);
  switch (abi) {
  case isa::Abi::taiga:
    launch.resources[isa::abi::cached_uav_resource + uav] = bytes;
    launch.resources[isa::abi::uncached_uav_resource + uav] = uncached(bytes);
    launch.resources[isa::abi::return_buffer_resource] = return_buffer;
    break;
  case isa::Abi::amd_opencl: bind_amd_resources(launch, uav, surface); break;
  case isa::Abi::llvm_r600:
    // It has one UAV, whatever the caller calls it.
    launch.rats[0] = launch.rats[uav];
    launch.resources[1] = bytes;
  }
}

void cover_domain(Launch& launch, const Domain& domain, unsigned wavefront_size) {
  const std::uint32_t rows = wavefront_size / 8;
  launch.domain = domain;
  launch.group_size = {8, rows, 1};
  launch.group_count = {(domain.width + 7) / 8, (domain.height + rows - 1) / rows, 1};
}

void bind_constant_buffer(Launch& launch, const Memory& memory, unsigned buffer, Address base,
                          std::uint32_t bytes) {
  if (buffer >= launch.constant_buffers.size() || base > memory.size() || base % 4 != 0) return;
  bytes = std::min<std::uint64_t>(bytes, memory.size() - base);
  launch.constant_buffers[buffer] = {reinterpret_cast<const std::uint32_t*>(memory.at(base)),
                                     (std::size_t{bytes} + 3) / 4};
  launch.resources[isa::abi::constant_buffer_resource + buffer] = view(
      {.kind = SurfaceKind::buffer, .base = base, .bytes = bytes}, 16, DataFormat::x32_32_32_32);
}

} // namespace taiga::device
