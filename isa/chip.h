#pragma once

#include "support/result.h"

#include <cstdint>
#include <span>
#include <string_view>

namespace taiga::isa {

/// A SIMD has 256 registers for each lane, of which two sets of clause temporaries take eight.
inline constexpr unsigned registers_per_simd = 248;

inline constexpr unsigned max_memory_channels = 32;

/// One row of the table of chips.
struct Chip {
  std::string name; ///< The device name: "Cypress".
  std::string board;
  std::uint32_t wavefront_size = 0;
  std::uint32_t compute_units = 0;
  std::uint32_t engine_mhz = 0;
  std::uint32_t max_group_size = 0; ///< For OpenCL kernels.
  std::uint32_t lds_bytes = 0;
  std::uint64_t memory_bytes = 0;
  bool has_fp64 = false; ///< Doubles and FMA come together.
  std::uint32_t shader_engines = 0;
  std::uint32_t memory_mhz = 0;
  std::uint32_t memory_transfers_per_clock = 0; ///< 4 for GDDR5, 2 for DDR3.
  std::uint32_t memory_channels = 0;            ///< Of 32 bits.
  std::uint32_t l2_bytes = 0;
  std::uint32_t lds_banks = 0;
  std::uint32_t max_wavefronts = 0; ///< On the whole chip.
};

std::span<const Chip> known_chips();

/// Finds a chip by its name in any letter case.
Result<Chip> find_known_chip(std::string_view name);

/// A known chip with some of its figures changed; docs/profiling.md has the format.
Result<Chip> read_chip_file(const std::string& path);
bool names_chip_file(std::string_view name);

/// The chip that `--chip` means: a known one, or one from a file.
Result<Chip> find_chip(std::string_view name);

} // namespace taiga::isa
