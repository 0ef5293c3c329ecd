#pragma once

#include <cstdint>

// Abi::taiga: where code from Taiga's back end expects the launch to have put things. On entry
// R0.xyz is the position in the group and R1.xyz the group's position in the grid; in pixel mode
// R0.xy is the pixel's centre, as floats. IL's cb# is constant buffer #, and UAV # is RAT #.
namespace taiga::isa::abi {

inline constexpr unsigned uav_count = 12;
inline constexpr unsigned default_uav = 11;

/// The arena is UAV 8. Its narrow stores go through typed views of the same memory.
inline constexpr unsigned arena_uav = 8, arena_byte_rat = 9, arena_short_rat = 10;

// Fetch resources; IL's sampled resources keep their numbers, 0 to 127.
inline constexpr unsigned constant_buffer_resource = 128; ///< Plus the buffer; stride 16.
/// Plus the UAV. A raw UAV has stride 1; a typed one is a texture in its own format.
inline constexpr unsigned cached_uav_resource = 144, uncached_uav_resource = 160;
inline constexpr unsigned return_buffer_resource = 172; ///< Of every RAT; stride 4.

/// IL may declare this much of the global data share. The append counters follow, one for each UAV.
inline constexpr unsigned declared_gds_bytes = 32768;

/// IL has constant buffers 0 to 14, which leaves this one for the shape of the launch.
inline constexpr unsigned grid_buffer = 15;
inline constexpr unsigned group_size_element = 0;  ///< xyz; w is their product.
inline constexpr unsigned group_count_element = 1; ///< xyz.
inline constexpr unsigned domain_element = 2;      ///< Of pixel mode: x, y, width and height.

/// The later elements are those of the memory bound to that buffer. Where lane x of the first is
/// not zero, each interpolated v# has three more: its value at (0, 0), and its slopes along x and
/// y.
inline constexpr unsigned has_planes_element = 3, first_plane_element = 4, plane_count = 8;

/// Abi::llvm_r600 fetches its constant tables from the code, and narrow arguments from cb0.
inline constexpr unsigned llvm_code_resource = 2, llvm_argument_resource = 3;

} // namespace taiga::isa::abi
