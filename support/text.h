#pragma once

#include <string>
#include <string_view>
#include <vector>

// ASCII text helpers. None looks at the locale, which belongs to the application.
namespace taiga {

std::string to_lower(std::string_view text);
std::string to_upper(std::string_view text);
std::string_view trim(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);

/// The candidate with the fewest edits from `word`, for "did you mean" messages.
std::string_view nearest_spelling(std::string_view word,
                                  const std::vector<std::string_view>& candidates);

} // namespace taiga
