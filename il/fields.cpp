#include "il/fields.h"

#include <charconv>
#include <fmt/core.h>

namespace taiga::il {

std::string escape(std::string_view text) {
  std::string field;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    const bool outer_blank = byte == ' ' && (i == 0 || i + 1 == text.size());
    if (byte < ' ' || byte == ':' || byte == ';' || byte == '\\' || outer_blank)
      field += fmt::format("\\x{:02x}", byte);
    else
      field += text[i];
  }
  return field;
}

std::string unescape(std::string_view field) {
  std::string text;
  while (!field.empty()) {
    const auto byte = field.size() >= 4 && field.starts_with("\\x")
                          ? parse_unsigned(field.substr(2, 2), 16)
                          : std::nullopt;
    text += byte ? static_cast<char>(*byte) : field[0];
    field.remove_prefix(byte ? 4 : 1);
  }
  return text;
}

std::optional<std::uint32_t> parse_unsigned(std::string_view digits, int base) {
  std::uint32_t value = 0;
  const auto [end, status] = std::from_chars(digits.begin(), digits.end(), value, base);
  if (status != std::errc{} || end != digits.end()) return std::nullopt;
  return value;
}

} // namespace taiga::il
