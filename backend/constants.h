#pragma once

#include "backend/ir.h"

namespace taiga::backend {

/// The kcache sets of one clause and the literals of its current bundle.
class ConstantPool {
public:
  /// The source that reads a constant, kcache or special operand; none if there is no room for it.
  std::optional<isa::AluSource> source(const Operand& operand);

  void start_bundle() {
    literals_ = {};
    literal_count_ = 0;
  }
  unsigned literal_slots() const { return (literal_count_ + 1) / 2; }
  const std::array<std::uint32_t, 4>& literals() const { return literals_; }
  const std::array<isa::KcacheSet, 4>& sets() const { return sets_; }

private:
  std::array<isa::KcacheSet, 4> sets_{};
  std::array<std::uint32_t, 4> literals_{};
  std::uint8_t literal_count_ = 0;
};

} // namespace taiga::backend
