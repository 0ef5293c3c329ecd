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
/// The float opcodes that mix the lanes of vectors, or the rows of a matrix. False for any other.
bool translate_geometry(const Translation& translation, const il::Instruction& instruction);
void translate_texture(const Translation& translation, const il::Instruction& instruction);
void translate_memory(const Translation& translation, const il::Instruction& instruction);
/// A fetch with _ext, which becomes one for each resource and sampler that it may choose.
void translate_indexed(const Translation& translation, const il::Instruction& instruction);
void translate_pixel(const Translation& translation, const il::Instruction& instruction);

/// Perlin's gradient noise at a point of one to four coordinates.
Operand perlin_noise(Builder& builder, std::span<const Operand> point);

/// The coordinates in source 0 that a surface of that type takes; the others of four are absent.
std::vector<Operand> read_coordinates(const Translation& translation,
                                      const il::Instruction& instruction, il::TextureType type);
unsigned coordinate_count(il::TextureType type);

/// A reciprocal, root or logarithm, with what `_zeroop` asks for where `x` is zero.
Operand with_zero_op(Builder& builder, il::ZeroOp zero_op, AluOp ieee, AluOp clamped, Operand x);

/// A comparison of floats, giving all ones or zero.
Operand compare(Builder& builder, il::Relation relation, Operand a, Operand b);

} // namespace taiga::backend
