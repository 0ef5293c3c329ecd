#include "backend/ir.h"

#include <fmt/format.h>

namespace taiga::backend {
namespace {

std::string to_string(const Operand& operand) {
  std::string text = "_";
  if (operand.is_value()) text = fmt::format("%{}", operand.value());
  if (operand.is_constant()) text = fmt::format("{:#x}", operand.bits);
  if (operand.kind == Operand::Kind::kcache)
    text = fmt::format("cb{}[{}].{}", operand.buffer(), operand.element(), "xyzw"[operand.channel]);
  if (operand.kind == Operand::Kind::special)
    text = fmt::format("sel{}.{}", operand.bits, "xyzw"[operand.channel]);
  return fmt::format("{0}{1}{2}{1}", operand.negate ? "-" : "", operand.absolute ? "|" : "", text);
}

std::string_view name(const Instr& instr) {
  constexpr std::string_view kinds[] = {"",       "",      "phi",   "input", "barrier",
                                        "shared", "wait",  "fence", "read",  "write",
                                        "load",   "store", "atomic"};
  switch (instr.kind) {
  case Kind::alu:
  case Kind::branch: return info(instr.op).name;
  case Kind::lds: return info(instr.lds_op).name;
  case Kind::fetch: return info(instr.fetch.op).name;
  case Kind::output: return info(instr.output_op).name;
  default: return kinds[static_cast<unsigned>(instr.kind)];
  }
}

std::string to_string(const Instr& instr) {
  std::string text = instr.joins_bundle ? "| " : "  ";
  for (const Value result : instr.results)
    text += result == no_value ? "_ " : fmt::format("%{} ", result);
  text += fmt::format("{}{}", instr.results.empty() ? "" : "= ", name(instr));
  for (const Operand& operand : instr.operands)
    text += " " + to_string(operand);
  if (instr.access.offset != 0) text += fmt::format(" +{}", instr.access.offset);
  return text + "\n";
}

} // namespace

std::string to_string(const Function& function) {
  constexpr std::string_view jumps[] = {"", "  break\n", "  continue\n"};
  constexpr std::string_view endings[] = {"if", "else", "endif", "loop", "endloop", "end"};
  std::string text;
  for (const Block& block : function.blocks) {
    for (const auto* list : {&block.phis, &block.body})
      for (const Instr& instr : *list)
        text += to_string(instr);
    text += fmt::format("{}{}\n", jumps[static_cast<unsigned>(block.jump)],
                        endings[static_cast<unsigned>(block.ending)]);
  }
  return text;
}

} // namespace taiga::backend
