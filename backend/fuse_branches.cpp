#include "backend/passes.h"

namespace taiga::backend {
namespace {

using enum AluOp;

std::optional<AluOp> predicate_for(AluOp comparison) {
  constexpr std::pair<AluOp, AluOp> forms[] = {
      {SETE_INT, PRED_SETE_INT},   {SETNE_INT, PRED_SETNE_INT},   {SETGT_INT, PRED_SETGT_INT},
      {SETGE_INT, PRED_SETGE_INT}, {SETGT_UINT, PRED_SETGT_UINT}, {SETGE_UINT, PRED_SETGE_UINT},
      {SETE_DX10, PRED_SETE},      {SETNE_DX10, PRED_SETNE},      {SETGT_DX10, PRED_SETGT},
      {SETGE_DX10, PRED_SETGE}};
  for (const auto& [set, predicate] : forms)
    if (set == comparison) return predicate;
  return std::nullopt;
}

bool is_boolean(const Instr* definition) {
  return definition != nullptr && definition->is_pure() && predicate_for(definition->op);
}

void fuse(Instr& branch, const std::vector<const Instr*>& definitions, bool may_be_inverted) {
  const auto definition_of = [&](const Operand& operand) {
    return operand.is_value() ? definitions[operand.value()] : nullptr;
  };
  const Instr* test = definition_of(branch.operands[0]);
  if (test != nullptr && test->op == NOT_INT && is_boolean(definition_of(test->operands[0]))) {
    branch.op = opposite_comparison(branch.op)->first;
    branch.operands[0] = test->operands[0];
    test = definition_of(test->operands[0]);
  }
  if (!is_boolean(test)) return;
  const AluOp predicate = *predicate_for(test->op);
  const auto opposite = opposite_comparison(predicate);
  const bool when_false = branch.op == PRED_SETE_INT;
  if (!opposite && (when_false || may_be_inverted)) return;
  branch.op = when_false ? opposite->first : predicate;
  branch.operands = test->operands;
  if (when_false && opposite->second) std::swap(branch.operands[0], branch.operands[1]);
}

} // namespace

void fuse_branches(Function& function) {
  std::vector<const Instr*> definitions(function.values.size());
  for (Block& block : function.blocks) {
    for (const Instr& instr : block.body)
      if (instr.kind == Kind::alu) definitions[instr.results[0]] = &instr;
    if (block.ending != Ending::if_) continue;
    // shape_branches wants to invert the test of an empty first arm, which saves more than this.
    const Block& first = (&block)[1];
    fuse(block.body.back(), definitions,
         first.body.empty() && first.ending == Ending::else_ &&
             function.blocks[first.partner].jump == Jump::none);
  }
}

} // namespace taiga::backend
