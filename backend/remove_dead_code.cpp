#include "backend/passes.h"

namespace taiga::backend {
namespace {

bool is_needed(const Instr& instr) {
  return instr.results.empty() || instr.kind == Kind::input || instr.writes_memory();
}

std::vector<bool> find_used_values(const Function& function) {
  std::vector<const Instr*> definitions(function.values.size());
  std::vector<bool> used(function.values.size());
  std::vector<Value> pending;
  const auto use = [&](const Operand& operand) {
    if (!operand.is_value() || used[operand.value()]) return;
    used[operand.value()] = true;
    pending.push_back(operand.value());
  };
  use(function.return_slot);
  for (const Block& block : function.blocks)
    for (const auto* list : {&block.phis, &block.body})
      for (const Instr& instr : *list) {
        for (const Value result : instr.results)
          definitions[result] = &instr;
        if (is_needed(instr)) std::ranges::for_each(instr.operands, use);
      }
  while (!pending.empty()) {
    const Instr& definition = *definitions[pending.back()];
    pending.pop_back();
    std::ranges::for_each(definition.operands, use);
  }
  return used;
}

} // namespace

void remove_dead_code(Function& function) {
  const std::vector<bool> used = find_used_values(function);
  const auto is_dead = [&](const Instr& instr) {
    return !is_needed(instr) &&
           std::ranges::none_of(instr.results, [&](Value result) { return used[result]; });
  };
  for (Block& block : function.blocks) {
    std::erase_if(block.phis, is_dead);
    std::erase_if(block.body, is_dead);
    for (Instr& instr : block.body) {
      // Doubles, LDS pairs and bursts write all of their results or none.
      if (instr.runs_in_alu_clause() || (instr.kind != Kind::input && instr.results.size() > 4))
        continue;
      for (Value& result : instr.results)
        if (!used[result]) result = no_value;
    }
  }
}

} // namespace taiga::backend
