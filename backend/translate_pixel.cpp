#include "backend/translate.h"

namespace taiga::backend {
namespace {

using il::Opcode;
using isa::FetchOp;

/// A gradient passes through the texture unit but reads no resource, so it names one that no launch
/// binds.
constexpr std::uint8_t unused_resource = 175;

Lanes gradient(const Translation& translation, const il::Instruction& instruction, FetchOp op) {
  Builder& b = translation.builder;
  const Lanes source = translation.registers.read(instruction.sources[0], il::SourceType::f32,
                                                  result_lanes(instruction));
  Instr instr{.kind = Kind::fetch,
              .access = {.space = Space::resource, .read_only = true, .id = unused_resource},
              .fetch = {.op = op, .resource = unused_resource}};
  // INST_MOD asks for each pixel's own difference, in place of one for the quad.
  instr.fetch.gathered_channel = instruction.controls.has(il::Controls::fine) ? 1 : 0;
  for (const Operand& lane : source)
    instr.operands.push_back(b.plain(lane));
  const auto slopes = b.append(std::move(instr), 4);
  return {slopes[0], slopes[1], slopes[2], slopes[3]};
}

Lanes width(const Translation& translation, const il::Instruction& instruction) {
  const Lanes across = gradient(translation, instruction, FetchOp::GET_GRADIENTS_H);
  const Lanes down = gradient(translation, instruction, FetchOp::GET_GRADIENTS_V);
  Lanes sum;
  for (unsigned lane = 0; lane < 4; ++lane)
    sum[lane] =
        translation.builder.alu(AluOp::ADD, across[lane].magnitude(), down[lane].magnitude());
  return sum;
}

Lanes evaluate(const Translation& translation, const il::Instruction& instruction) {
  Registers& registers = translation.registers;
  const il::Source& source = instruction.sources[0];
  switch (instruction.opcode) {
  case Opcode::dsx: return gradient(translation, instruction, FetchOp::GET_GRADIENTS_H);
  case Opcode::dsy: return gradient(translation, instruction, FetchOp::GET_GRADIENTS_V);
  case Opcode::fwidth: return width(translation, instruction);
  case Opcode::eval_snapped: {
    const Lanes offset = registers.read(instruction.sources[1], il::SourceType::f32, 3);
    return registers.read_beside(source, offset[0], offset[1]);
  }
  // A pixel has one sample, at its centre, and a domain covers whole pixels.
  default: return registers.read(source, il::SourceType::f32);
  }
}

} // namespace

void translate_pixel(const Translation& translation, const il::Instruction& instruction) {
  translation.registers.write(instruction, evaluate(translation, instruction));
}

} // namespace taiga::backend
