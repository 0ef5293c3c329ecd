#include "backend/translate.h"

// The hardware's index registers hold one value for a whole wavefront. A branch for each choice
// lets the lanes differ, and shows the runtime which resources and samplers the code may use.
namespace taiga::backend {
namespace {

using enum AluOp;

constexpr std::uint32_t sampler_count = 16;

struct Choice {
  std::uint32_t number;
  Operand is_taken;
};

/// Those of `numbers` that `first` plus the index may be.
std::vector<Choice> choices(Builder& builder, const std::vector<std::uint32_t>& numbers,
                            std::uint32_t first, Operand index) {
  std::vector<Choice> result;
  for (const std::uint32_t number : numbers)
    if (!index.is_constant() || index.is(number - first))
      result.push_back({number, builder.alu(SETE_INT, index, constant(number - first))});
  return result;
}

/// The resources from the instruction's own upwards that are declared as the same kind.
std::vector<std::uint32_t> like_resources(const Declarations& declarations,
                                          const il::Controls& controls) {
  const auto& all = controls.has(il::Controls::of_uav) ? declarations.uavs : declarations.resources;
  const il::Instruction& first = *all.at(controls.id);
  std::vector<std::uint32_t> numbers;
  for (const auto& [number, declared] : all)
    if (number >= controls.id && declared->opcode == first.opcode &&
        declared->controls.type == first.controls.type)
      numbers.push_back(number);
  return numbers;
}

void close_if(Builder& builder) {
  builder.end_block(Ending::else_);
  builder.end_block(Ending::endif);
}

} // namespace

void translate_indexed(const Translation& translation, const il::Instruction& instruction) {
  Builder& b = translation.builder;
  const il::OpcodeInfo& row = info(instruction.opcode);
  const il::Controls& controls = instruction.controls;
  const bool has_sampler = row.takes(il::OpcodeInfo::sampler);
  const auto source_from_end = [&](unsigned place) {
    return translation.registers.read_lane(instruction.sources.rbegin()[place],
                                           il::SourceType::i32);
  };

  const auto resources = choices(b, like_resources(translation.declarations, controls), controls.id,
                                 source_from_end(has_sampler ? 1 : 0));
  std::vector sampler_numbers{controls.sampler};
  while (has_sampler && sampler_numbers.back() + 1 < sampler_count)
    sampler_numbers.push_back(sampler_numbers.back() + 1);
  const auto samplers =
      choices(b, sampler_numbers, controls.sampler, has_sampler ? source_from_end(0) : constant(0));

  il::Instruction direct = instruction;
  direct.sources.resize(row.sources);
  Operand is_any_taken = constant(0);
  for (const Choice& resource : resources)
    for (const Choice& sampler : samplers) {
      const Operand is_taken = b.alu(AND_INT, resource.is_taken, sampler.is_taken);
      is_any_taken = b.alu(OR_INT, is_any_taken, is_taken);
      direct.controls.id = resource.number;
      direct.controls.sampler = sampler.number;
      b.begin_if(is_taken, true);
      if (row.group == il::Group::texture)
        translate_texture(translation, direct);
      else
        translate_memory(translation, direct);
      close_if(b);
    }
  b.begin_if(is_any_taken, false);
  translation.registers.write_all(instruction, constant(0));
  close_if(b);
}

} // namespace taiga::backend
