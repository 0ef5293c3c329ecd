#include "il/fields.h"
#include "il/spelling.h"
#include "il/text.h"

#include <fmt/format.h>

namespace taiga::il {
namespace {

template <class Enum> unsigned ordinal(Enum value) { return static_cast<unsigned>(value); }

std::string name(RegisterKind kind, std::uint32_t number) {
  const auto& spelled = spelling::name_of(kind);
  return spelled.numbered ? fmt::format("{}{}", spelled.text, number) : std::string(spelled.text);
}

std::string print(const Register& reg) {
  std::string text = name(reg.kind, reg.number);
  if (!spelling::name_of(reg.kind).indexed) return text;
  if (!reg.index) return fmt::format("{}[{}]", text, reg.offset);
  text += fmt::format("[{}.{}", name(reg.index->kind, reg.index->number),
                      spelling::selectors[reg.index->lane]);
  return text + (reg.offset == 0 ? "]" : fmt::format("+{}]", reg.offset));
}

std::string print(const Destination& destination) {
  std::string text = print(destination.reg);
  if (destination.mask == Destination{}.mask) return text;
  text += '.';
  for (unsigned lane = 0; lane < 4; ++lane) {
    const char forms[] = {'_', spelling::selectors[lane], '0', '1'};
    text += forms[ordinal(destination.mask[lane])];
  }
  return text;
}

std::string print(const Source& source) {
  std::string text = print(source.reg);
  if (source.swizzle != Source{}.swizzle) {
    text += '.';
    const auto [x, y, z, w] = source.swizzle;
    const unsigned lanes = x == y && x == z && x == w ? 1 : 4;
    for (unsigned lane = 0; lane < lanes; ++lane)
      text += spelling::selectors[ordinal(source.swizzle[lane])];
  }
  if (source.invert) text += "_invert";
  if (source.bias) text += "_bias";
  if (source.times2) text += "_x2";
  if (source.sign) text += "_sign";
  if (source.divide_by_lane != 0)
    text += fmt::format("_divcomp({})", spelling::selectors[source.divide_by_lane]);
  if (source.absolute) text += "_abs";
  if (source.negate != 0) {
    text += "_neg(";
    for (unsigned lane = 0; lane < 4; ++lane)
      if ((source.negate >> lane & 1) != 0) text += spelling::selectors[lane];
    text += ')';
  }
  return text;
}

std::string surface_suffixes(const Instruction& instruction) {
  const Controls& controls = instruction.controls;
  std::string text = fmt::format("_type({}{})", spelling::texture_types[ordinal(controls.type)],
                                 controls.has(Controls::unnormalized) ? ",unnorm" : "");
  for (unsigned lane = 0; lane < 4; ++lane)
    if (lane == 0 || instruction.opcode == Opcode::dcl_resource ||
        controls.formats[lane] != ElementFormat::unknown)
      text += fmt::format("_fmt{}({})", spelling::selectors[lane],
                          spelling::formats[ordinal(controls.formats[lane])]);
  return text;
}

std::string opcode_word(const Instruction& instruction) {
  const OpcodeInfo& row = info(instruction.opcode);
  const Controls& controls = instruction.controls;
  std::string word(row.name);
  if (controls.has(Controls::indexed)) word += "_ext";
  const auto add = [&](bool present, std::string_view suffix, const auto& argument) {
    if (present) word += fmt::format("_{}({})", suffix, argument);
  };
  add(row.takes(OpcodeInfo::id), "id", controls.id);
  add(row.takes(OpcodeInfo::resource), "resource", controls.id);
  add(row.takes(OpcodeInfo::sampler), "sampler", controls.sampler);
  add(row.takes(OpcodeInfo::size), "size", spelling::sizes[ordinal(controls.size)]);
  add(row.takes(OpcodeInfo::relop), "relop", spelling::relations[ordinal(controls.relation)]);
  add(row.takes(OpcodeInfo::cmpval), "cmpval", fmt::format("{:.1f}", controls.compare_halves / 2.));
  add(row.takes(OpcodeInfo::matrix), "matrix", spelling::matrices[ordinal(controls.matrix)]);
  add(row.takes(OpcodeInfo::compselect), "compselect", ordinal(controls.gathered_channel));
  add(row.takes(OpcodeInfo::zeroop) || controls.has(Controls::has_zero_op), "zeroop",
      spelling::zero_ops[ordinal(controls.zero_op)]);
  add(controls.coordinates != Coordinates::as_declared, "coordtype",
      spelling::coordinates[ordinal(controls.coordinates)]);
  add(controls.filter != Filter::of_sampler, "mag", spelling::filters[ordinal(controls.filter)]);
  add(row.takes(OpcodeInfo::noise_type), "type", spelling::noise_types[controls.noise_axes - 1]);
  for (unsigned lane = 0; lane < 4; ++lane)
    add(row.takes(OpcodeInfo::defaults), spelling::selectors.substr(lane, 1),
        "**01"[ordinal(controls.defaults[lane])]);
  if (const auto [u, v, w] = controls.half_texel_offset; u != 0 || v != 0 || w != 0)
    word += fmt::format("_aoffimmi({},{},{})", u / 2., v / 2., w / 2.);
  add(controls.lds_offset != 0, "lOffset", controls.lds_offset);
  add(row.takes(OpcodeInfo::owner_lds) && controls.has(Controls::absolute_sharing), "sharingMode",
      "abs");
  if (row.takes(OpcodeInfo::surface)) word += surface_suffixes(instruction);
  if (instruction.opcode == Opcode::dcl_input)
    word += controls.has(Controls::is_position) ? "_position_interp(linear_noperspective)"
                                                : "_generic_interp(linear)";
  if (instruction.opcode == Opcode::dcl_output) word += "_generic";
  if (controls.scale != 0)
    word += fmt::format("_{}", spelling::scales[spelling::unit_scale + controls.scale]);
  for (const auto& flag : spelling::flags)
    if (row.takes(flag.family) && controls.has(flag.flag) && flag.flag != Controls::indexed)
      word += fmt::format("_{}", flag.text);
  if (controls.has(Controls::precise)) word += "_prec";
  return word;
}

bool closes_block(Opcode opcode) {
  return opcode == Opcode::else_ || info(opcode).action == Action::end_construct;
}

bool opens_block(Opcode opcode) {
  return opcode == Opcode::else_ || info(opcode).opens_construct();
}

} // namespace

std::string print(const Instruction& instruction) {
  std::string text = opcode_word(instruction);
  const char* separator = " ";
  const auto add = [&](const std::string& operand) {
    text += std::exchange(separator, ", ");
    text += operand;
  };
  if (instruction.opcode == Opcode::dcl_immed_cb)
    return fmt::format("{} count = {} {:#x}", text, instruction.numbers.size(),
                       fmt::join(instruction.numbers, " "));
  if (instruction.destination) add(print(*instruction.destination));
  for (const Source& source : instruction.sources)
    add(print(source));
  for (const std::uint32_t number : instruction.numbers)
    add(instruction.destination ? fmt::format("0x{:08X}", number)
                                : fmt::to_string(static_cast<std::int32_t>(number)));
  if (instruction.opcode == Opcode::dcl_global_flags) add("refactoringAllowed");
  if (instruction.opcode == Opcode::dcl_lds_sharing_mode)
    add(instruction.controls.has(Controls::absolute_sharing) ? "_wavefrontAbs" : "_wavefrontRel");
  return text;
}

std::string print(const Program& program) {
  constexpr unsigned deepest_indent = 20;
  std::string text = program.mode == Mode::compute ? "il_cs_2_0\n" : "il_ps_2_0\n";
  if (program.metadata) text += print_metadata(*program.metadata);
  for (std::size_t file = 0; file < program.files.size(); ++file)
    text += fmt::format(";file:{}:{}\n", file, escape(program.files[file]));

  SourceLocation location;
  unsigned depth = 0;
  for (const Instruction& instruction : program.instructions) {
    if (depth > 0 && closes_block(instruction.opcode)) --depth;
    const std::size_t indent = std::size_t{2} * std::min(depth, deepest_indent);
    if (instruction.location != location) {
      location = instruction.location;
      text.append(indent, ' ');
      text += fmt::format(";line:{}:{}:{}\n", location.file, location.line, location.column);
    }
    text.append(indent, ' ');
    text += print(instruction);
    text += '\n';
    if (opens_block(instruction.opcode)) ++depth;
  }
  return text + "end\n";
}

} // namespace taiga::il
