#include "cli/exec/array.h"
#include "support/text.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <fmt/format.h>

// NumPy's format: a magic word, a version, and a Python dictionary before the data.
namespace taiga::cli {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

/// What stands between `open` and `close` after the key.
std::string_view entry(std::string_view header, std::string_view key, char open, char close) {
  const std::size_t found = header.find(key);
  if (found == std::string_view::npos) return {};
  const std::size_t start = header.find(open, found + key.size()) + 1;
  return trim(header.substr(start, header.find(close, start) - start));
}

/// Column-major data has its first index fastest.
std::string to_row_major(const Array& array) {
  std::string bytes(array.bytes.size(), '\0');
  for (std::size_t from = 0; from < array.scalars(); ++from) {
    std::size_t to = 0, rest = from;
    for (const std::size_t extent : array.shape) {
      to = to * extent + rest % extent;
      rest /= extent;
    }
    array.bytes.copy(&bytes[to * array.type.bytes], array.type.bytes, from * array.type.bytes);
  }
  return bytes;
}

} // namespace

Result<Array> read_npy(std::string_view file) {
  if (file.size() < 12 || !file.starts_with(magic))
    return Error{"the file is not in NumPy's .npy format"};
  const std::size_t length_bytes = file[6] == 1 ? 2 : 4;
  std::size_t length = 0;
  std::memcpy(&length, &file[8], length_bytes);
  const std::string_view header = file.substr(8 + length_bytes, length);

  const std::string_view code = entry(header, "'descr'", '\'', '\'');
  const auto* type = std::ranges::find_if(scalar_types, [&](const ScalarType& known) {
    return !code.empty() && code.substr(1) == fmt::format("{}{}", known.kind, known.bytes);
  });
  if (type == std::end(scalar_types))
    return Error{
        fmt::format("NumPy's type '{}' is not an integer, float32 or float64", code.substr(0, 20))};

  Array array{*type, {}, 1, std::string(file.substr(8 + length_bytes + header.size()))};
  long double scalars = 1;
  for (std::string_view extent : split(entry(header, "'shape'", '(', ')'), ',')) {
    if ((extent = trim(extent)).empty()) continue;
    std::from_chars(extent.begin(), extent.end(), array.shape.emplace_back());
    scalars *= array.shape.back();
  }
  if (array.bytes.empty() || scalars * type->bytes != array.bytes.size())
    return Error{fmt::format("the file has {} bytes of data for a shape of ({})",
                             array.bytes.size(), fmt::join(array.shape, ", "))};
  if (code[0] == '>')
    for (auto scalar = array.bytes.begin(); scalar != array.bytes.end(); scalar += type->bytes)
      std::reverse(scalar, scalar + type->bytes);
  if (entry(header, "'fortran_order'", ':', ',') == "True") array.bytes = to_row_major(array);
  if (array.shape.size() == 3 && (array.shape[2] == 2 || array.shape[2] == 4))
    array.channels = array.shape[2];
  return array;
}

std::string write_npy(const Array& array) {
  constexpr std::size_t alignment = 64, before_header = 10;
  std::string header = fmt::format(
      "{{'descr': '<{}{}', 'fortran_order': False, 'shape': ({}{}), }}", array.type.kind,
      array.type.bytes, fmt::join(array.shape, ", "), array.shape.size() == 1 ? "," : "");
  header.resize((before_header + header.size()) / alignment * alignment + alignment - before_header,
                ' ');
  header.back() = '\n';
  return std::string(magic) +
         std::string{1, 0, static_cast<char>(header.size()),
                     static_cast<char>(header.size() >> 8)} +
         header + array.bytes;
}

} // namespace taiga::cli
