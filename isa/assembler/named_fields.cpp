#include "isa/assembler/named_fields.h"

#include "isa/fields.h"

#include <algorithm>

namespace taiga::isa::assembler {
namespace {

struct Collector {
  NamedFields all;

  template <class T>
  void operator()(const fields::Name& name, T& member, unsigned /*word*/, unsigned /*low*/,
                  unsigned width, int bias = 0) {
    const std::int64_t count = std::int64_t{1} << width,
                       least = std::is_signed_v<T> ? -count / 2 : 0;
    all.push_back({std::string(name.stem).append(name.index).append(name.suffix),
                   static_cast<std::int64_t>(member) - bias, least, least + count - 1,
                   [&member, bias](std::int64_t value) { member = static_cast<T>(value + bias); }});
  }
};

} // namespace

NamedFields named_fields(AluInstruction& instruction, Bundle& bundle) {
  Collector collect;
  fields::alu(collect, instruction);
  if (instruction.op == AluOp::LDS_IDX_OP)
    collect("OFFSET", instruction.lds_offset, 0, 0, std::size(fields::lds_offset_bits));
  for (unsigned i = 0; i < bundle.literals.size(); ++i)
    collect({"LITERAL_", fields::axes, i}, bundle.literals[i], 0, 0, 32);
  return std::move(collect.all);
}

NamedFields named_fields(FetchInstruction& instruction) {
  Collector collect;
  fields::fetch(collect, instruction);
  return std::move(collect.all);
}

NamedFields named_fields(CfInstruction& instruction) {
  Collector collect;
  const CfOpInfo& op = info(instruction.op);
  if (op.kind == CfClass::alu) fields::alu_extension(collect, instruction);
  fields::control_flow(collect, instruction);
  if (op.kind == CfClass::flow && fields::has_address(instruction))
    collect("ADDR", instruction.target, 0, 0, fields::cf_address.width);
  return std::move(collect.all);
}

} // namespace taiga::isa::assembler
