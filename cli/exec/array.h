#pragma once

#include "support/result.h"

#include <cstdint>
#include <string_view>
#include <vector>

// The data that `taiga exec` binds, prints and compares.
namespace taiga::cli {

struct ScalarType {
  std::string_view name;
  char kind; ///< As NumPy has it: 'i', 'u' or 'f'.
  unsigned bytes;

  bool operator==(const ScalarType&) const = default;
};

inline constexpr ScalarType scalar_types[] = {
    {"char", 'i', 1}, {"uchar", 'u', 1}, {"short", 'i', 2}, {"ushort", 'u', 2}, {"int", 'i', 4},
    {"uint", 'u', 4}, {"long", 'i', 8},  {"ulong", 'u', 8}, {"float", 'f', 4},  {"double", 'f', 8}};

/// Scalars in row-major order. A vector's channels are the last axis.
struct Array {
  ScalarType type;
  std::vector<std::size_t> shape;
  unsigned channels = 1;
  std::string bytes;

  std::size_t scalars() const { return bytes.size() / type.bytes; }
  long double number(std::size_t index) const;
  std::string text(std::size_t index) const;

  /// Rows, and vectors in a row, when the array is seen as a two-dimensional resource.
  std::size_t height() const;
  std::size_t width() const { return scalars() / channels / height(); }
};

inline constexpr std::size_t max_array_bytes = std::size_t{1} << 30;

/// `FILE.npy`, `TYPE[SHAPE]`, `TYPE[SHAPE]:VALUES`, `TYPE[SHAPE]:iota` or `TYPE[SHAPE]@RAWFILE`,
/// where the shape may be left to the data. Bare values take the type `implied`.
Result<Array> parse_array(std::string_view text, std::string_view implied);

Result<Array> read_npy(std::string_view file);
std::string write_npy(const Array& array);

} // namespace taiga::cli
