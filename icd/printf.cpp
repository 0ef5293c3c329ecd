#include "icd/printf.h"

#include <CL/cl_half.h>
#include <algorithm>
#include <bit>
#include <cfenv>
#include <charconv>
#include <clocale>
#include <cstdio>
#include <cstring>

namespace taiga::icd {
namespace {

using Bytes = std::span<const std::byte>;

struct Conversion {
  std::string prefix; ///< The percent sign, flags, width and precision, as C has them.
  std::size_t lanes = 1;
  std::size_t length = 0; ///< The bytes that the length modifier names, or 0.
  char letter = 0;
};

/// The C library's printf follows the thread's locale and rounding mode, which are the
/// application's.
class StandardFormatting {
public:
  StandardFormatting() { std::fesetround(FE_TONEAREST); }
  ~StandardFormatting() {
    std::fesetround(rounding_);
    freelocale(uselocale(locale_));
  }

private:
  int rounding_ = std::fegetround();
  locale_t locale_ = uselocale(newlocale(LC_ALL_MASK, "C", nullptr));
};

std::string_view take_while(std::string_view& text, std::string_view characters, std::size_t most) {
  const std::string_view taken = text.substr(0, std::min(most, text.find_first_not_of(characters)));
  text.remove_prefix(taken.size());
  return taken;
}

/// Reads what follows a percent sign. The letter stays 0 if that is not a conversion.
Conversion take_conversion(std::string_view& text) {
  constexpr std::string_view digits = "0123456789";
  constexpr std::size_t longest_number = 5;
  Conversion conversion{"%"};
  conversion.prefix += take_while(text, "-+ #0", SIZE_MAX);
  conversion.prefix += take_while(text, digits, longest_number);
  if (!take_while(text, ".", 1).empty())
    conversion.prefix.append(".").append(take_while(text, digits, longest_number));
  if (!take_while(text, "v", 1).empty()) {
    const std::string_view count = take_while(text, digits, 2);
    std::from_chars(count.begin(), count.end(), conversion.lanes);
  }
  const std::string_view length = take_while(text, "hlz", 2);
  if (!length.empty())
    conversion.length = length == "hh"                    ? 1
                        : length == "h"                   ? 2
                        : length == "hl" || length == "z" ? 4
                                                          : 8;
  const std::string_view letter = take_while(text, "diouxXfFeEgGaAcsp%", 1);
  if (!letter.empty() && conversion.lanes != 0) conversion.letter = letter[0];
  return conversion;
}

template <class Value> void append(std::string& out, const std::string& format, Value value) {
  const int length = std::max(0, std::snprintf(nullptr, 0, format.c_str(), value));
  out.resize(out.size() + length);
  std::snprintf(out.data() + out.size() - length, length + 1, format.c_str(), value);
}

std::uint64_t read_bits(Bytes bytes) {
  std::uint64_t bits = 0;
  std::copy_n(bytes.begin(), std::min(bytes.size(), sizeof bits),
              reinterpret_cast<std::byte*>(&bits));
  return bits;
}

double read_real(Bytes bytes) {
  const std::uint64_t bits = read_bits(bytes);
  if (bytes.size() == 2) return cl_half_to_float(bits);
  if (bytes.size() == 4) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  return std::bit_cast<double>(bits);
}

std::string read_string(std::uint64_t address, Bytes memory) {
  if (address == 0 || address >= memory.size()) return "(null)";
  const auto* start = reinterpret_cast<const char*>(&memory[address]);
  return {start, strnlen(start, memory.size() - address)};
}

void append_element(std::string& out, const Conversion& conversion, Bytes element, Bytes memory) {
  const std::string format = conversion.prefix + conversion.letter;
  const std::uint64_t bits = read_bits(element);
  const std::size_t width =
      std::min(element.size(), conversion.length != 0 ? conversion.length : 4);
  const unsigned unused = 64 - 8 * width;
  const std::string wide_format = conversion.prefix + "ll" + conversion.letter;
  switch (conversion.letter) {
  case 'd':
  case 'i': return append(out, wide_format, static_cast<long long>(bits << unused) >> unused);
  case 'o':
  case 'u':
  case 'x':
  case 'X':
    return append(out, wide_format, static_cast<unsigned long long>(bits << unused >> unused));
  case 'c': return append(out, format, static_cast<int>(bits & 0xff));
  case 's': return append(out, format, read_string(bits, memory).c_str());
  case 'p':
    return append(out, "%#" + conversion.prefix.substr(1) + "x", static_cast<unsigned>(bits));
  default: return append(out, format, read_real(element));
  }
}

void append_operand(std::string& out, const Conversion& conversion, Bytes operand, Bytes memory) {
  // A vector of three may come with the room of four.
  const bool is_padded = conversion.lanes == 3 && operand.size() % 3 != 0;
  const std::size_t size = operand.size() / (is_padded ? 4 : conversion.lanes);
  for (std::size_t lane = 0; size != 0 && lane < conversion.lanes; ++lane) {
    if (lane != 0) out += ',';
    append_element(out, conversion, operand.subspan(lane * size, size), memory);
  }
}

void append_record(std::string& out, std::string_view text, std::span<const Bytes> operands,
                   Bytes memory) {
  for (std::size_t percent; (percent = text.find('%')) != std::string_view::npos;) {
    out += text.substr(0, percent);
    const std::string_view from_percent = text.substr(percent);
    text.remove_prefix(percent + 1);
    const Conversion conversion = take_conversion(text);
    if (conversion.letter == '%') {
      out += '%';
    } else if (conversion.letter == 0 || operands.empty()) {
      out += from_percent.substr(0, from_percent.size() - text.size());
    } else {
      append_operand(out, conversion, operands.front(), memory);
      operands = operands.subspan(1);
    }
  }
  out += text;
}

} // namespace

std::string format_printf_records(Bytes buffer, const std::vector<il::PrintfFormat>& formats,
                                  Bytes memory) {
  const StandardFormatting formatting;
  Bytes rest = buffer.subspan(4, std::min(read_bits(buffer.first(4)), buffer.size() - 4));
  std::string out;
  std::vector<Bytes> operands;
  while (rest.size() >= 4) {
    const std::uint64_t id = read_bits(rest.first(4));
    rest = rest.subspan(4);
    const auto format = std::find_if(formats.begin(), formats.end(),
                                     [&](const il::PrintfFormat& f) { return f.id == id; });
    if (format == formats.end()) return out;
    operands.clear();
    for (const std::size_t size : format->operand_bytes) {
      const std::size_t padded = (size + 3) / 4 * 4;
      if (padded > rest.size()) return out;
      operands.push_back(rest.first(size));
      rest = rest.subspan(padded);
    }
    append_record(out, format->text, operands, memory);
  }
  return out;
}

} // namespace taiga::icd
