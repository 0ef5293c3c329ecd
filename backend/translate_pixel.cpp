#include "backend/translate.h"

namespace taiga::backend {
namespace {

using il::Opcode;

Lanes evaluate(const Translation& translation, const il::Instruction& instruction) {
  Registers& registers = translation.registers;
  const il::Source& source = instruction.sources[0];
  switch (instruction.opcode) {
  case Opcode::dsx:
  case Opcode::dsy:
  case Opcode::fwidth:
    throw Unsupported{"derivatives need GET_GRADIENTS, which the device does not run"};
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
