#pragma once

#include "backend/constants.h"

#include <span>

namespace taiga::backend {

/// Channels to try for a result, the best first.
using ChannelOrder = std::array<std::uint8_t, 4>;

/// Packs instructions into the bundles of ALU clauses under the hardware's rules for units, read
/// ports, kcache sets and literals. Results of the previous bundle are read as PV and PS.
class ClauseBuilder {
public:
  ClauseBuilder(Function& function, std::vector<Instr>& output)
      : function_(function), output_(output) {}

  /// Puts the instruction into the current bundle if it fits, which settles its results' channels.
  /// Of the opcodes that any unit runs, t gets one only with `use_trans`.
  bool try_add(const Instr& instr, const ChannelOrder& order, bool use_trans);
  void finish_bundle();
  void finish_clause();

  bool bundle_is_empty() const { return slots_.empty(); }
  bool bundle_is_full() const { return units_ == 31; }
  bool clause_is_empty() const { return clause_slots_ == 0; }
  /// Whether that many more bundles of the largest size would fit.
  bool has_room_for(unsigned bundles) const {
    return clause_slots_ + 7 * bundles <= isa::max_alu_clause_slots;
  }

private:
  struct Slot {
    const Instr* instr;
    std::array<Operand, 3> sources;
    Value result;
    std::uint8_t unit;
    std::uint8_t channel;
  };

  bool allows(Value result, unsigned channel) const;
  bool try_single(const Instr& instr, unsigned unit, unsigned channel);
  bool try_wide(const Instr& instr, unsigned base);
  bool try_slots(std::span<const Slot> added);
  Operand forwarded(Operand operand) const;

  Function& function_;
  std::vector<Instr>& output_;
  std::vector<Slot> slots_;
  std::vector<isa::AluInstruction> ports_; ///< The slots as the hardware's rules look at them.
  std::vector<Value> read_;                ///< A variable's index here stands in for its register.
  unsigned units_ = 0;
  ConstantPool constants_;
  std::array<Value, 5> previous_{};
  unsigned clause_slots_ = 0;
};

} // namespace taiga::backend
