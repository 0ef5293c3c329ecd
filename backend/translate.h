#pragma once

#include "backend/registers.h"

namespace taiga::backend {

/// Turns valid IL into scalar instructions on variables. Functions are inlined, and switches and
/// early returns become loops that run once, since the mask stack knows only ifs and loops.
Result<Function> translate(const il::Program& program, const isa::Chip& chip);

/// What the parts of the translation share.
struct Translation {
  Builder& builder;
  Registers& registers;
  const Declarations& declarations;
};

void translate_lanewise(const Translation& translation, const il::Instruction& instruction);
void translate_whole(const Translation& translation, const il::Instruction& instruction);
void translate_memory(const Translation& translation, const il::Instruction& instruction);

/// A comparison of floats, giving all ones or zero.
Operand compare(Builder& builder, il::Relation relation, Operand a, Operand b);

} // namespace taiga::backend
