#include "support/text.h"

#include <algorithm>
#include <cstdint>
#include <numeric>

namespace taiga {
namespace {

std::string shift_letters(std::string_view text, char from, char to) {
  std::string result(text);
  for (char& c : result)
    if (c >= from && c < from + 26) c = static_cast<char>(c - from + to);
  return result;
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 0; j < b.size(); ++j) {
      const std::size_t replaced = diagonal + (c == b[j] ? 0 : 1);
      diagonal = row[j + 1];
      row[j + 1] = std::min({replaced, diagonal + 1, row[j] + 1});
    }
  }
  return row.back();
}

} // namespace

std::string to_lower(std::string_view text) { return shift_letters(text, 'A', 'a'); }
std::string to_upper(std::string_view text) { return shift_letters(text, 'a', 'A'); }

std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n\f\v";
  const std::size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (;;) {
    const std::size_t end = text.find(separator);
    parts.push_back(text.substr(0, end));
    if (end == std::string_view::npos) return parts;
    text.remove_prefix(end + 1);
  }
}

std::string_view nearest_spelling(std::string_view word,
                                  const std::vector<std::string_view>& candidates) {
  constexpr std::size_t longest_useful_word = 64;
  word = word.substr(0, longest_useful_word);
  std::string_view best;
  std::pair<std::size_t, std::ptrdiff_t> least{SIZE_MAX, 0};
  for (const std::string_view candidate : candidates) {
    // Among equals the longer common start wins: people seldom mistype the first letters.
    const std::pair cost{edit_distance(word, candidate),
                         word.end() - std::ranges::mismatch(word, candidate).in1};
    if (cost >= least) continue;
    least = cost;
    best = candidate;
  }
  return best;
}

} // namespace taiga
