#include "isa/assembler/mnemonics.h"

#include "isa/spelling.h"
#include "support/text.h"

#include <fmt/core.h>

namespace taiga::isa::assembler {
namespace {

template <class Op> std::vector<Op> all_of(const auto& table) {
  std::vector<Op> ops;
  for (unsigned row = 0; row < std::size(table); ++row)
    ops.push_back(static_cast<Op>(row));
  return ops;
}

/// Forms whose mnemonic is taken already differ in something that it does not hold.
template <class Instruction> void add(Mnemonics<Instruction>& table, const Instruction& form) {
  table.try_emplace(spelling::mnemonic(form), form);
}

void add_names(std::vector<std::string_view>& names, const auto& table) {
  for (const auto& entry : table)
    names.push_back(entry.first);
}

} // namespace

// The tables are never destroyed: applications call in from their own static destructors.

const Mnemonics<AluInstruction>& alu_mnemonics() {
  static const auto& table = *[] {
    auto* all = new Mnemonics<AluInstruction>;
    for (const AluOp op : all_of<AluOp>(alu_ops))
      add(*all, {.op = op});
    for (const LdsOp op : all_of<LdsOp>(lds_ops))
      add(*all, {.op = AluOp::LDS_IDX_OP, .lds_op = op});
    return all;
  }();
  return table;
}

const Mnemonics<FetchInstruction>& fetch_mnemonics() {
  static const auto& table = *[] {
    auto* all = new Mnemonics<FetchInstruction>;
    for (const FetchOp op : all_of<FetchOp>(fetch_ops))
      add(*all, {.op = op});
    for (const LdsOp op : all_of<LdsOp>(lds_ops))
      add(*all, {.op = FetchOp::MEM_GDS, .gds_op = op});
    return all;
  }();
  return table;
}

const Mnemonics<CfInstruction>& control_flow_mnemonics() {
  static const auto& table = *[] {
    auto* all = new Mnemonics<CfInstruction>;
    for (const CfOp op : all_of<CfOp>(cf_ops))
      for (const RatOp rat_op : all_of<RatOp>(rat_ops))
        for (const unsigned type : {0, 1, 2, 3})
          add(*all,
              {.op = op,
               .output = {
                   .indexed = (type & 1) != 0, .acknowledge = (type & 2) != 0, .rat_op = rat_op}});
    for (const auto operation : all_of<WaveSync::Operation>(spelling::wave_syncs))
      add(*all, {.op = CfOp::GLOBAL_WAVE_SYNC, .sync = {operation}});
    all->emplace(info(CfOp::GLOBAL_WAVE_SYNC).name, CfInstruction{.op = CfOp::GLOBAL_WAVE_SYNC});
    return all;
  }();
  return table;
}

std::string explain_unknown(const std::string& word, bool after_unit) {
  if (!after_unit && alu_mnemonics().contains(word))
    return fmt::format("an ALU instruction starts with its unit, as in 'x: {}'", word);
  for (const spelling::OtherStage& other : spelling::other_stages)
    if (word.starts_with(other.start_of_name))
      return fmt::format("{} {}", word.substr(0, 64), spelling::is_for_other_stages);
  std::vector<std::string_view> names;
  if (after_unit) {
    add_names(names, alu_mnemonics());
  } else {
    add_names(names, fetch_mnemonics());
    add_names(names, control_flow_mnemonics());
  }
  const std::string shown = word.substr(0, 64);
  return fmt::format("unknown instruction '{}'; did you mean '{}'?", shown,
                     nearest_spelling(shown, names));
}

} // namespace taiga::isa::assembler
