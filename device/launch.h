#pragma once

#include "device/memory.h"
#include "isa/format.h"
#include "isa/program.h"

#include <span>

namespace taiga::device {

enum class SurfaceKind : std::uint8_t {
  unbound, ///< Reads give zero and writes are dropped, as beyond the end of any surface.
  buffer,
  return_buffer,
  texture_1d,
  texture_2d,
  texture_3d,
  texture_1d_array,
  texture_2d_array,
};

/// The descriptor of a fetch resource, a RAT or a pixel output.
struct Surface {
  SurfaceKind kind = SurfaceKind::unbound;
  Address base = 0;
  std::uint32_t bytes = 0;
  std::uint32_t stride = 1; ///< Of a buffer: the bytes from one index to the next.
  isa::Format format;
  /// For each of x, y, z and w, its element in memory. Stores apply the inverse.
  isa::Swizzle swizzle = isa::identity_swizzle;
  /// Of a texture. The layers of an array count as its last dimension.
  std::array<std::uint32_t, 3> extent{1, 1, 1};
  std::uint32_t row_pitch = 0; ///< Bytes.
  std::uint32_t slice_pitch = 0;
  bool tiled = false;
  bool uncached = false;
};

enum class AddressMode : std::uint8_t { clamp_to_edge, clamp_to_border, repeat, mirror };
enum class Filter : std::uint8_t { nearest, linear };

/// The border is zero in every element that the format stores, before the surface's swizzle.
struct Sampler {
  AddressMode address = AddressMode::clamp_to_edge;
  Filter filter = Filter::nearest;

  bool operator==(const Sampler&) const = default;
};

/// The state that a driver writes before a dispatch. Spans must outlive the launch.
struct Launch {
  std::array<std::uint32_t, 3> group_size{1, 1, 1};
  std::array<std::uint32_t, 3> group_count{1, 1, 1};
  /// Only groups whose flat number lies in this range run, for a launch split into batches.
  std::uint64_t first_group = 0;
  std::uint64_t group_limit = UINT64_MAX;
  std::uint32_t lds_bytes = 0; ///< The group's whole allocation.

  /// Dwords past the end read as zero.
  std::array<std::span<const std::uint32_t>, 16> constant_buffers;
  std::array<Surface, 176> resources;
  std::array<Surface, 12> rats;
  std::array<Sampler, 18> samplers;
  Surface global_buffer;          ///< IL's g[].
  std::array<Surface, 8> outputs; ///< Of pixel mode, in which a work-item's position is its pixel.
};

/// Binds a buffer as raw or arena UAV `uav`, or a texture as a typed one, with all the RAT and
/// fetch views that kernels of the ABI use for it. Binding the arena takes RATs 9 and 10 too.
void bind_uav(Launch& launch, isa::Abi abi, unsigned uav, const Surface& surface);

/// Binds device memory as a constant buffer, for the kcache and for indexed fetches.
void bind_constant_buffer(Launch& launch, const Memory& memory, unsigned buffer, Address base,
                          std::uint32_t bytes);

} // namespace taiga::device
