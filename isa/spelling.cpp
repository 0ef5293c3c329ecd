#include "isa/spelling.h"

#include <fmt/format.h>

namespace taiga::isa::spelling {

std::string mnemonic(const AluInstruction& instruction) {
  if (instruction.op != AluOp::LDS_IDX_OP) return std::string(info(instruction.op).name);
  return fmt::format("LDS_{}", info(instruction.lds_op).name);
}

std::string mnemonic(const FetchInstruction& instruction) {
  if (instruction.op != FetchOp::MEM_GDS) return std::string(info(instruction.op).name);
  return fmt::format("GDS_{}", info(instruction.gds_op).name);
}

std::string mnemonic(const CfInstruction& instruction) {
  const CfOpInfo& op = info(instruction.op);
  const Export& out = instruction.output;
  const std::string_view acknowledge = out.acknowledge ? "_ACK" : "";
  if (op.kind == CfClass::rat)
    return fmt::format("{}_{}{}", op.name, info(out.rat_op).name, acknowledge);
  if (op.kind == CfClass::memory)
    return fmt::format("{}_WRITE{}{}", op.name, out.indexed ? "_IND" : "", acknowledge);
  if (instruction.op == CfOp::GLOBAL_WAVE_SYNC)
    return std::string(wave_syncs[unsigned(instruction.sync.operation) % 4]);

  // AMD's listings name the two caches differently from its manual.
  std::string name(op.name);
  if (op.kind == CfClass::fetch && name.starts_with("TC")) name.replace(0, 2, "TEX");
  if (op.kind == CfClass::fetch && name.starts_with("VC")) name.replace(0, 2, "VTX");
  return name;
}

std::string format_name(DataFormat format) {
  const FormatLayout shape = layout(format);
  if (shape.elements == 0) return std::to_string(unsigned(format));
  // The highest bits come first.
  std::vector<unsigned> widths;
  for (unsigned element = shape.elements; element-- > 0;)
    widths.push_back(shape.bits(element));
  return fmt::format("{}{}", fmt::join(widths, "_"), shape.is_float ? "_FLOAT" : "");
}

} // namespace taiga::isa::spelling
