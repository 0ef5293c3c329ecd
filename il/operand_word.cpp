#include "il/fields.h"
#include "il/spelling.h"
#include "il/words.h"
#include "support/text.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <fmt/core.h>

namespace taiga::il {
namespace {

std::optional<std::uint32_t> parse_number(std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  const bool hexadecimal = text.starts_with("0x");
  if (const auto value = hexadecimal ? parse_unsigned(text.substr(2), 16) : parse_unsigned(text))
    return negative ? 0 - *value : *value;
  if (hexadecimal || text.find_first_of(".e") == std::string_view::npos) return std::nullopt;
  if (text.ends_with('f')) text.remove_suffix(1);
  float value = 0;
  const auto [end, status] = std::from_chars(text.begin(), text.end(), value);
  if (status != std::errc{} || end != text.end()) return std::nullopt;
  return std::bit_cast<std::uint32_t>(negative ? -value : value);
}

/// The lane that a letter names, or npos.
std::size_t lane_of(char letter) {
  return std::min(std::string_view("xyzw").find(letter), std::string_view("rgba").find(letter));
}

class OperandReader {
public:
  explicit OperandReader(Scanner& scanner, std::size_t length = std::string::npos)
      : scanner_(scanner), word_(scanner.word(length)), rest_(word_) {
    if (word_.empty()) scanner_.fail("expected an operand");
  }

  Destination destination() {
    Destination result{reg()};
    if (take(".")) result.mask = mask();
    finish();
    return result;
  }

  Source source(const Destination* lanewise_destination) {
    Source result{reg()};
    modifiers(result);
    if (take(".")) result.swizzle = swizzle(lanewise_destination);
    modifiers(result);
    finish();
    return result;
  }

private:
  bool take(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  std::string_view take_all(std::string_view allowed) {
    const std::string_view run = rest_.substr(0, rest_.find_first_not_of(allowed));
    rest_.remove_prefix(run.size());
    return run;
  }

  [[noreturn]] void fail(std::string_view problem) const {
    scanner_.fail(fmt::format("{} in '{}'", problem, word_.substr(0, 64)));
  }

  void finish() const {
    if (rest_.find('"') != std::string_view::npos) scanner_.reject_c_string();
    if (!rest_.empty()) fail(fmt::format("unexpected '{}'", rest_.substr(0, 32)));
  }

  /// Says why, if a pixel shader of AMD's specification has the register and Taiga lacks it.
  void reject_if_absent(std::string_view name) const {
    constexpr std::pair<std::string_view, std::string_view> families[] = {
        {"vinterp vt vpixin vpricolor vseccolor vfog vface vprimcoord vprimtype vprimindex "
         "vspritecoord vlinestipple vcoveragemask",
         "comes from the vertex stage and its primitives, which Taiga does not run"},
        {"odepth odepthge odepthle ostencil omask opsfog",
         "needs a frame buffer's depth, stencil, samples or fog, which CAL cannot bind"},
    };
    for (const auto& [names, reason] : families)
      if (std::ranges::count(split(names, ' '), name) != 0)
        scanner_.fail(fmt::format("'{}' {}", name, reason));
  }

  Register unindexed() {
    const std::string_view name = take_all("abcdefghijklmnopqrstuvwxyz");
    const std::string_view digits = take_all("0123456789");
    for (const auto& known : spelling::registers) {
      if (known.text.size() != name.size() || to_lower(known.text) != name) continue;
      const auto number = parse_unsigned(digits.empty() ? "0" : digits);
      if (!number || (*number != 0 && !known.numbered)) fail("bad register number");
      if (digits.empty() && known.numbered && name.size() <= 3) fail("missing register number");
      return {known.kind, *number};
    }
    reject_if_absent(name);
    if (parse_number(word_))
      scanner_.fail(
          fmt::format("IL has no immediate operands: declare {} with dcl_literal", word_));
    std::vector<std::string> lowered;
    for (const auto& known : spelling::registers)
      lowered.push_back(to_lower(known.text));
    const auto nearest =
        std::ranges::find(lowered, nearest_spelling(name, {lowered.begin(), lowered.end()}));
    scanner_.fail(fmt::format("unknown register '{}'; did you mean '{}{}'?", word_.substr(0, 64),
                              spelling::registers[nearest - lowered.begin()].text, digits));
  }

  Register reg() {
    Register result = unindexed();
    if (!spelling::name_of(result.kind).indexed) return result;
    if (!take("[")) fail("missing index");
    do {
      if (!rest_.empty() && rest_[0] >= 'a' && !result.index)
        result.index = index_register();
      else
        result.offset += offset();
    } while (take("+") || rest_.starts_with('-'));
    if (!take("]")) fail("bad index");
    return result;
  }

  IndexRegister index_register() {
    const Register index = unindexed();
    if (spelling::name_of(index.kind).indexed) fail("an index cannot be indexed itself");
    const std::size_t lane = take(".") ? lane_of(take_all("xyzwrgba").data()[0]) : 0;
    if (lane > 3) fail("bad index");
    return {index.kind, index.number, static_cast<std::uint8_t>(lane)};
  }

  std::uint32_t offset() {
    const bool negative = take("-");
    const auto value = parse_number(take_all("0123456789abcdefx"));
    if (!value) fail("bad index");
    return negative ? 0 - *value : *value;
  }

  std::array<Write, 4> mask() {
    std::array<Write, 4> result{};
    const std::string_view letters = take_all("xyzwrgba01_");
    if (letters.empty()) fail("bad write mask");
    std::size_t cursor = 0;
    for (const char letter : letters) {
      const std::size_t lane = lane_of(letter);
      if (lane < cursor) fail("lanes out of order in the write mask");
      if (lane < 4) cursor = lane;
      if (cursor > 3) fail("too long a write mask");
      result[cursor++] = lane < 4        ? Write::result
                         : letter == '0' ? Write::zero
                         : letter == '1' ? Write::one
                                         : Write::keep;
    }
    return result;
  }

  std::array<Selector, 4> swizzle(const Destination* destination) {
    const std::string_view letters = take_all("xyzwrgba01");
    if (letters.empty() || letters.size() > 4) fail("a swizzle has one to four of x y z w 0 1");
    const auto selector = [&](std::size_t i) {
      return static_cast<Selector>(
          std::min(lane_of(letters[i]), spelling::selectors.find(letters[i])));
    };
    std::array<Selector, 4> result{};
    for (std::size_t lane = 0; lane < 4; ++lane)
      result[lane] = selector(std::min(lane, letters.size() - 1));
    if (destination != nullptr &&
        std::ranges::count(destination->mask, Write::result) == std::ssize(letters))
      for (std::size_t lane = 0, next = 0; lane < 4; ++lane)
        if (destination->mask[lane] == Write::result) result[lane] = selector(next++);
    return result;
  }

  std::uint8_t lanes() {
    std::uint8_t bits = 0;
    for (const char letter : take_all("xyzwrgba_"))
      if (letter != '_') bits |= 1U << lane_of(letter);
    if (!take(")")) fail("expected lanes and ')'");
    return bits;
  }

  void modifiers(Source& source) {
    while (take("_")) {
      if (take("abs"))
        source.absolute = true;
      else if (take("neg"))
        source.negate = take("(") ? lanes() : 15;
      else if (take("invert"))
        source.invert = true;
      else if (take("bias"))
        source.bias = true;
      else if (take("bx2"))
        source.bias = source.times2 = true;
      else if (take("x2"))
        source.times2 = true;
      else if (take("sign"))
        source.sign = true;
      else if (take("divcomp(unknown)") || take("divcomp(none)"))
        source.divide_by_lane = 0;
      else if (take("divcomp("))
        source.divide_by_lane = std::countr_zero(lanes()) & 3;
      else if (!rest_.empty() && rest_[0] != '_')
        fail(fmt::format(
            "unknown modifier; did you mean '_{}'",
            nearest_spelling(rest_.substr(0, rest_.find_first_of("_(.")),
                             {"abs", "neg", "invert", "bias", "bx2", "x2", "sign", "divcomp"})));
    }
  }

  Scanner& scanner_;
  std::string word_;
  std::string_view rest_;
};

} // namespace

Destination read_destination(Scanner& scanner) { return OperandReader(scanner).destination(); }

Source read_source(Scanner& scanner, const Destination* lanewise_destination) {
  const Scanner start = scanner;
  try {
    return OperandReader(scanner).source(lanewise_destination);
  } catch (const SyntaxError&) {
    // IL in C strings may lack a \n, and AMD's compiler took "r0.wmov" for two statements.
    constexpr std::size_t longest_operand = 64;
    const std::string word = (scanner = start).word();
    for (std::size_t length = 2; length < std::min(word.size(), longest_operand); ++length)
      if (word[length - 1] != '_' && is_opcode_word(std::string_view(word).substr(length)))
        return OperandReader(scanner = start, length).source(lanewise_destination);
    throw;
  }
}

std::uint32_t read_number(Scanner& scanner) {
  const std::string word = scanner.word();
  if (const auto number = parse_number(word)) return *number;
  scanner.fail(fmt::format("expected a 32-bit number in place of '{}'", word.substr(0, 64)));
}

} // namespace taiga::il
