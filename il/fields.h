#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// The colon-separated fields of IL's machine-readable comments.
namespace taiga::il {

/// Makes any bytes fit one field: separators, blanks at the ends and controls become \xNN.
std::string escape(std::string_view text);
std::string unescape(std::string_view field);

std::optional<std::uint32_t> parse_unsigned(std::string_view digits, int base = 10);

} // namespace taiga::il
