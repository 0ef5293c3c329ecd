#pragma once

#include <array>
#include <cstdint>

namespace taiga::isa {

/// DATA_FORMAT of a fetch or a surface; the values are the hardware's.
enum class DataFormat : std::uint8_t {
  invalid = 0,
  x8 = 1,
  x16 = 5,
  x16_float = 6,
  x8_8 = 7,
  x32 = 13,
  x32_float = 14,
  x16_16 = 15,
  x16_16_float = 16,
  x8_8_8_8 = 26,
  x32_32 = 29,
  x32_32_float = 30,
  x16_16_16_16 = 31,
  x16_16_16_16_float = 32,
  x32_32_32_32 = 34,
  x32_32_32_32_float = 35,
  x8_8_8 = 44,
  x16_16_16 = 45,
  x16_16_16_float = 46,
  x32_32_32 = 47,
  x32_32_32_float = 48,
};

/// NUM_FORMAT: what an integer in memory becomes in a register. Float formats ignore it.
enum class NumberFormat : std::uint8_t { normalized, integer, scaled };

struct Format {
  DataFormat data = DataFormat::x32;
  NumberFormat number = NumberFormat::integer;
  bool is_signed = false;

  bool operator==(const Format&) const = default;
};

/// What one channel takes from a four-element value; `none` leaves the channel alone.
enum class Select : std::uint8_t { x, y, z, w, zero, one, none = 7 };
using Swizzle = std::array<Select, 4>;
inline constexpr Swizzle identity_swizzle{Select::x, Select::y, Select::z, Select::w};

} // namespace taiga::isa
