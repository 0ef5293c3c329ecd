#include "backend/constants.h"

namespace taiga::backend {

std::optional<isa::AluSource> ConstantPool::source(const Operand& operand) {
  isa::AluSource source{static_cast<std::uint16_t>(operand.bits), operand.channel, false,
                        operand.negate, operand.absolute};
  if (const auto sel = operand.inline_sel()) return isa::AluSource{*sel};
  if (operand.is_constant()) {
    const auto word =
        std::find(literals_.begin(), literals_.begin() + literal_count_, operand.bits) -
        literals_.begin();
    if (word == std::ssize(literals_)) return std::nullopt;
    if (word == literal_count_) literals_[literal_count_++] = operand.bits;
    return isa::AluSource{isa::sel::literal, static_cast<std::uint8_t>(word)};
  }
  if (operand.kind != Operand::Kind::kcache) return source;

  const auto line = static_cast<std::uint8_t>(operand.element() / 32 * 2);
  const unsigned entry = operand.element() % 32;
  for (unsigned index = 0; index < sets_.size(); ++index) {
    isa::KcacheSet& set = sets_[index];
    if (set.mode == isa::KcacheMode::none)
      set = {isa::KcacheMode::lock16, static_cast<std::uint8_t>(operand.buffer()), line};
    if (set.buffer != operand.buffer() || set.line != line) continue;
    if (entry >= 16) set.mode = isa::KcacheMode::lock32;
    source.sel = static_cast<std::uint16_t>(isa::sel::kcache[index] + entry);
    return source;
  }
  return std::nullopt;
}

} // namespace taiga::backend
