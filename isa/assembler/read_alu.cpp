#include "isa/assembler/instructions.h"
#include "isa/assembler/mnemonics.h"
#include "isa/assembler/operands.h"
#include "isa/rules.h"
#include "isa/spelling.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <fmt/format.h>

namespace taiga::isa::assembler {
namespace {

constexpr std::uint32_t sign_bit = 0x80000000;

std::optional<AluSource> inline_constant(std::uint32_t bits) {
  for (const auto& constant : spelling::inline_constants)
    if (constant.bits == bits) return AluSource{constant.sel};
  return std::nullopt;
}

/// The instruction has one field for how all of its operands are indexed.
bool use_index(const Line& line, AluInstruction& in, const RegisterName& name) {
  if (!name.indexed_by) return false;
  const bool is_settled = in.relative || std::ranges::any_of(in.sources, &AluSource::relative);
  if (is_settled && in.index_mode != *name.indexed_by)
    line.fail("the operands of an instruction cannot be indexed in different ways");
  in.index_mode = *name.indexed_by;
  return true;
}

std::uint8_t read_unit(Line& line) {
  for (std::uint8_t unit = 0; unit <= trans_unit; ++unit)
    if (line.accept(fmt::format("{}:", spelling::units[unit]))) return unit;
  line.fail_expecting("a unit");
}

/// AMD's listings say which bundle a PV or PS comes from, though it can only be the previous one.
void skip_bundle_number(Line& line) {
  if (line.peek() >= '0' && line.peek() <= '9') line.integer("a bundle's number", 0, UINT32_MAX);
}

} // namespace

AluInstruction& BundleReader::read(Line& line) {
  const std::uint32_t column = line.column();
  const std::uint8_t unit = read_unit(line);
  const std::string word = line.word();
  const auto found = alu_mnemonics().find(word);
  if (found == alu_mnemonics().end()) line.fail(explain_unknown(word, true));
  AluInstruction in = found->second;
  in.unit = unit;
  for (unsigned scale = 1; scale < std::size(spelling::scales); ++scale)
    if (line.accept(spelling::scales[scale])) in.scale = static_cast<OutputScale>(scale);

  read_destination(line, in);
  for (unsigned i = 0; i < in.source_count(); ++i) {
    if (!line.accept(","))
      line.fail(
          fmt::format("{} takes {} source(s) after its destination", word, in.source_count()));
    const AluSource source = read_source(line, in);
    in.sources[i] = source;
  }
  for (unsigned i = 0; in.op == AluOp::SET_MODE && i < 2; ++i) {
    line.expect(",");
    line.expect(i == 0 ? "F32" : "F64");
    in.sources[i].sel = read_bracketed(line, "a mode", 0, 511);
  }
  if (line.accept(","))
    line.fail(fmt::format("{} takes {} source(s) after its destination", word, in.source_count()));
  read_options(
      line, [&] { return named_fields(in, bundle_); },
      [&](const std::string& name) { return read_option(line, name, in); });
  check_unit(line, in, column);
  units_used_ |= 1U << unit;
  return bundle_.instructions.emplace_back(in);
}

void BundleReader::read_destination(Line& line, AluInstruction& in) const {
  if (const auto name = accept_register(line)) {
    in.gpr = name->gpr;
    in.relative = use_index(line, in, *name);
    in.channel = read_channel(line);
    in.write = true;
    return;
  }
  if (!line.accept("____") && !line.accept("QAB") && !line.accept("QA") && !line.accept("A0.x"))
    line.fail_expecting("a destination, such as R1.x, or ____ for none");
  // Even with nothing written, the channel decides the unit.
  const bool needs_rival = in.unit == trans_unit && info(in.op).units != AluUnits::trans;
  in.channel = (needs_rival ? std::countr_zero(units_used_) : in.unit) % 4;
  if (line.peek() == '.') in.channel = read_channel(line);
}

void BundleReader::check_unit(const Line& line, const AluInstruction& in,
                              std::uint32_t column) const {
  const AluOpInfo& op = info(in.op);
  const char unit = spelling::units[in.unit], channel = spelling::channels[in.channel];
  const auto require = [&](bool holds, std::string_view rule) {
    if (!holds) line.fail(fmt::format(fmt::runtime(rule), op.name, unit, channel), column);
  };
  require(units_used_ >> in.unit == 0,
          "a bundle uses each unit once, in the order x, y, z, w, t; a number starts the next");
  if (in.unit != trans_unit) {
    require(op.units != AluUnits::trans, "only the t unit can run {0}");
    require(in.channel == in.unit, "unit {1} can only write channel {1}");
  } else {
    require(op.units != AluUnits::vector, "the t unit cannot run {0}");
    require(op.units == AluUnits::trans || (units_used_ >> in.channel & 1) != 0,
            "{0} goes to t only when the unit of its channel is taken, and {2} is free");
  }
}

AluSource BundleReader::read_source(Line& line, AluInstruction& in) {
  // A minus sign belongs to a number that follows it, and is a modifier of anything else.
  Line ahead = line;
  const bool has_minus = ahead.accept("-");
  const bool is_number =
      ahead.peek() >= '0' && ahead.peek() <= '9' && !ahead.accept("1.0_") && !ahead.accept("0.5_");
  const bool negate = has_minus && !is_number && line.accept("-");
  const bool absolute = line.accept("|");
  AluSource source = read_plain_source(line, in);
  if (absolute) line.expect("|");
  source.absolute = absolute;
  source.negate = (source.negate && !absolute) != negate;
  return source;
}

AluSource BundleReader::read_plain_source(Line& line, AluInstruction& in) {
  if (const auto name = accept_register(line))
    return {name->gpr, read_channel(line), use_index(line, in, *name)};
  if (line.accept_prefix("KC")) {
    const auto set = line.integer("a kcache set", 0, sel::kcache.size() - 1);
    line.expect("[");
    const auto entry = line.integer("an entry of a kcache set", 0, 31);
    line.expect("]");
    return {std::uint16_t(sel::kcache[set] + entry), read_channel(line)};
  }
  if (line.accept_prefix("Param")) {
    const auto number = line.integer("a parameter", 0, sel::parameter_count - 1);
    return {std::uint16_t(sel::first_parameter + number), read_channel(line)};
  }
  if (line.accept("PV")) {
    skip_bundle_number(line);
    return {sel::previous_vector, read_channel(line)};
  }
  if (line.accept("PS")) {
    skip_bundle_number(line);
    return {sel::previous_scalar};
  }
  if (line.accept("SEL")) return {std::uint16_t(read_bracketed(line, "SEL", 0, 511))};
  for (const auto& special : spelling::special_sources)
    if (line.accept(special.name)) return {special.sel};
  if (line.accept("(")) return read_bracketed_literal(line);
  if (line.peek() != '-' && (line.peek() < '0' || line.peek() > '9'))
    line.fail_expecting("a source");

  const auto [bits, is_float] = line.constant();
  if (const auto source = inline_constant(bits)) return *source;
  auto negated = inline_constant(bits ^ sign_bit);
  if (!negated || !is_float || info(in.op).source_type == AluType::bits)
    return literal(line, bits, 0);
  negated->negate = true;
  return *negated;
}

AluSource BundleReader::read_bracketed_literal(Line& line) {
  const std::uint32_t bits = line.constant().bits;
  if (line.accept(",")) {
    const std::uint32_t again = line.constant().bits;
    const auto is_nan = [](std::uint32_t word) { return std::isnan(std::bit_cast<float>(word)); };
    if (again != bits && !(is_nan(bits) && is_nan(again)))
      line.fail("the two forms of this literal disagree; write either one alone");
  }
  line.expect(")");
  return literal(line, bits, line.peek() == '.' ? read_channel(line) : 0);
}

AluSource BundleReader::literal(const Line& line, std::uint32_t bits, unsigned preferred_channel) {
  const auto holds_it = [&](unsigned channel) {
    return (literals_used_ >> channel & 1) != 0 && bundle_.literals[channel] == bits;
  };
  unsigned channel = preferred_channel;
  if ((literals_used_ >> channel & 1) != 0 && !holds_it(channel)) {
    channel = std::countr_one(literals_used_);
    for (unsigned other = 0; other < bundle_.literals.size(); ++other)
      if (holds_it(other)) channel = other;
  }
  if (channel == bundle_.literals.size()) line.fail("a bundle has at most four literals");
  literals_used_ |= 1U << channel;
  bundle_.literals[channel] = bits;
  return {sel::literal, static_cast<std::uint8_t>(channel)};
}

bool BundleReader::read_option(Line& line, const std::string& name, AluInstruction& in) {
  if (name == "PRED_SEL_ONE" || name == "PRED_SEL_ZERO") {
    in.predicate = name == "PRED_SEL_ONE" ? PredicateSelect::when_set : PredicateSelect::when_clear;
    return true;
  }
  has_swizzles_ |= name == "BANK_SWIZZLE";
  if (!name.starts_with("VEC_") && !name.starts_with("SCL_")) return false;
  std::span<const std::string_view> names = spelling::vector_swizzles;
  if (in.unit == trans_unit) names = spelling::trans_swizzles;
  const auto found = std::ranges::find(names, name);
  if (found == names.end())
    line.fail(fmt::format("the bank swizzles of this unit are {}", fmt::join(names, ", ")));
  in.bank_swizzle = static_cast<std::uint8_t>(found - names.begin());
  has_swizzles_ = true;
  return true;
}

Bundle BundleReader::finish() {
  // If none fit, the validator says so.
  if (!has_swizzles_ && !bank_swizzles_fit(bundle_.instructions))
    assign_bank_swizzles(bundle_.instructions);
  return std::move(bundle_);
}

} // namespace taiga::isa::assembler
