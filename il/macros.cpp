#include "il/macros.h"

#include <algorithm>
#include <fmt/core.h>

namespace taiga::il {
namespace {

constexpr unsigned max_depth = 64;

template <class Visitor> void for_each_register(Register& reg, Visitor visit) {
  visit(reg.kind, reg.number);
  if (reg.index) visit(reg.index->kind, reg.index->number);
}

template <class Visitor> void for_each_register(Instruction& instruction, Visitor visit) {
  if (instruction.destination) for_each_register(instruction.destination->reg, visit);
  for (Source& source : instruction.sources)
    for_each_register(source.reg, visit);
}

class Expander {
public:
  explicit Expander(const std::map<std::uint32_t, Body>& macros) : macros_(macros) {}

  std::vector<Instruction> run(Body& main) {
    const auto reserve = [&](RegisterKind& /*kind*/, std::uint32_t& number) {
      next_free_ = std::max(next_free_, number + 1);
    };
    for (Instruction& instruction : main.instructions)
      for_each_register(instruction, reserve);
    for (MacroCall& call : main.calls) {
      for (Destination& output : call.outputs)
        for_each_register(output.reg, reserve);
      for (Source& input : call.inputs)
        for_each_register(input.reg, reserve);
    }
    expand(main, nullptr, 0);
    return std::move(result_);
  }

private:
  using Scope = std::map<std::pair<RegisterKind, std::uint32_t>, std::uint32_t>;

  std::uint32_t fresh(Scope& scope, RegisterKind kind, std::uint32_t number) {
    const auto [entry, added] = scope.try_emplace({kind, number}, next_free_);
    if (added) ++next_free_;
    return entry->second;
  }

  template <class Operands> Operands renamed(Operands operands, Scope* scope) {
    if (scope == nullptr) return operands;
    for_each_register(operands, [&](RegisterKind& kind, std::uint32_t& number) {
      // A literal that the macro does not declare is the program's.
      if (kind == RegisterKind::literal && scope->contains({kind, number})) {
        number = fresh(*scope, kind, number);
      } else if (kind == RegisterKind::temp || kind == RegisterKind::macro_input ||
                 kind == RegisterKind::macro_output) {
        number = fresh(*scope, kind, number);
        kind = RegisterKind::temp;
      }
    });
    return operands;
  }

  void expand(const Body& body, Scope* scope, unsigned depth) {
    auto call = body.calls.begin();
    for (std::size_t i = 0; i <= body.instructions.size(); ++i) {
      for (; call != body.calls.end() && call->before == i; ++call)
        expand(*call, scope, depth + 1);
      if (i == body.instructions.size()) return;
      const Instruction& instruction = body.instructions[i];
      if (scope != nullptr && instruction.opcode == Opcode::dcl_literal)
        fresh(*scope, RegisterKind::literal, instruction.destination->reg.number);
      result_.push_back(renamed(instruction, scope));
    }
  }

  void expand(const MacroCall& call, Scope* outer, unsigned depth) {
    const auto macro = macros_.find(call.macro);
    if (macro == macros_.end())
      throw SyntaxError{call.position, fmt::format("macro {} is not defined", call.macro)};
    if (depth > max_depth)
      throw SyntaxError{call.position, fmt::format("macros nest more than {} deep", max_depth)};
    if (result_.size() + ++calls_ > max_statements)
      throw SyntaxError{call.position,
                        fmt::format("macros expand to more than {} statements", max_statements)};

    Scope scope;
    const auto formal = [&](RegisterKind kind, std::uint32_t number) {
      return Register{RegisterKind::temp, fresh(scope, kind, number)};
    };
    const auto copy = [&](const Destination& to, const Source& from) {
      result_.push_back({.opcode = Opcode::mov,
                         .destination = to,
                         .sources = {from},
                         .line = call.position.line,
                         .column = call.position.column});
    };
    for (std::uint32_t i = 0; i < call.inputs.size(); ++i) {
      Source input = call.inputs[i];
      input.reg = renamed(input.reg, outer);
      copy({formal(RegisterKind::macro_input, i)}, input);
    }
    expand(macro->second, &scope, depth);
    for (std::uint32_t i = 0; i < call.outputs.size(); ++i)
      copy({renamed(call.outputs[i].reg, outer), call.outputs[i].mask},
           {formal(RegisterKind::macro_output, i)});
  }

  const std::map<std::uint32_t, Body>& macros_;
  std::vector<Instruction> result_;
  std::uint32_t next_free_ = 0;
  std::size_t calls_ = 0;
};

} // namespace

std::vector<Instruction> expand_macros(Body main, const std::map<std::uint32_t, Body>& macros) {
  if (main.calls.empty()) return std::move(main.instructions);
  return Expander(macros).run(main);
}

} // namespace taiga::il
