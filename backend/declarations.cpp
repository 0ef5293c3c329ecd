#include "backend/registers.h"

#include "isa/abi.h"

#include <fmt/core.h>
#include <set>

namespace taiga::backend {
namespace {

constexpr std::uint32_t max_scratch_array_elements = 4096;

std::set<std::uint32_t> arrays_indexed_by_register(const il::Program& program) {
  std::set<std::uint32_t> indexed;
  const auto note = [&](const il::Register& reg) {
    if (reg.kind == il::RegisterKind::indexed_temp && reg.index) indexed.insert(reg.number);
  };
  for (const il::Instruction& instruction : program.instructions) {
    if (instruction.destination) note(instruction.destination->reg);
    for (const il::Source& source : instruction.sources)
      note(source.reg);
  }
  return indexed;
}

/// Puts a part of the LDS or GDS after those declared so far.
void allocate(const il::Instruction& declaration,
              std::map<std::uint32_t, Declarations::Allocation>& allocations, std::uint64_t& used) {
  const auto& numbers = declaration.numbers;
  const bool structured = numbers.size() == 2;
  const std::uint64_t bytes = std::uint64_t{numbers[0]} * (structured ? numbers[1] : 1);
  if (allocations
          .insert({declaration.controls.id,
                   {static_cast<std::uint32_t>(used), structured ? numbers[0] : 0}})
          .second)
    used += (std::min(bytes, 1UL << 40) + 3) & ~3UL;
}

} // namespace

Declarations::Declarations(const il::Program& program, const isa::Chip& chip, Function& function) {
  using enum il::Opcode;
  const std::set<std::uint32_t> indexed = arrays_indexed_by_register(program);
  std::uint32_t& scratch_elements = function.kernel.scratch_elements;
  std::uint64_t lds_bytes = 0, gds_bytes = 0;
  function.group_size = program.mode == il::Mode::pixel ? chip.wavefront_size : chip.max_group_size;

  for (const il::Instruction& instruction : program.instructions) {
    const std::uint32_t id = instruction.controls.id;
    const auto& numbers = instruction.numbers;
    switch (instruction.opcode) {
    case dcl_literal:
    case def:
    case defb: {
      const il::Register& reg = instruction.destination->reg;
      literals[{reg.kind, reg.number}] = &instruction;
      break;
    }
    case dcl_input: {
      const il::Register& reg = instruction.destination->reg;
      inputs[{reg.kind, reg.number}] = &instruction;
      break;
    }
    case dcldef: defaults.push_back(&instruction); break;
    case dcl_immed_cb: immediates = numbers; break;
    case dcl_resource:
    case dcl_raw_srv:
    case dcl_struct_srv: resources[id] = &instruction; break;
    case dcl_uav:
    case dcl_raw_uav:
    case dcl_arena_uav:
    case dcl_struct_uav: uavs[id] = &instruction; break;
    case dcl_lds:
    case dcl_struct_lds: allocate(instruction, lds_allocations, lds_bytes); break;
    case dcl_gds:
    case dcl_struct_gds: allocate(instruction, gds_allocations, gds_bytes); break;
    case dcl_shared_temp:
      // Whether the number is a count or the last register, this is enough.
      function.kernel.shared_registers =
          std::max(function.kernel.shared_registers, instruction.destination->reg.number + 1);
      break;
    case dcl_lds_size_per_thread: dwords_per_thread = numbers[0]; break;
    case dcl_lds_sharing_mode:
      absolute_sharing = instruction.controls.has(il::Controls::absolute_sharing);
      break;
    case dcl_max_thread_per_group: function.group_size = numbers[0]; break;
    case dcl_num_thread_per_group: {
      auto& size = fixed_group_size.emplace(std::array<std::uint32_t, 3>{1, 1, 1});
      std::ranges::copy(numbers, size.begin());
      function.group_size = size[0] * size[1] * size[2];
      break;
    }
    case dcl_indexed_temp_array: {
      const il::Register& reg = instruction.destination->reg;
      if (!indexed.contains(reg.number) ||
          !scratch_arrays.try_emplace(reg.number, function.arrays.size()).second)
        break;
      function.arrays.push_back({scratch_elements, std::max(reg.offset, 1U)});
      scratch_elements += function.arrays.back().elements;
      if (scratch_elements > max_scratch_array_elements)
        throw Unsupported{fmt::format("indexed arrays are limited to {} elements in all",
                                      max_scratch_array_elements)};
      break;
    }
    default: break;
    }
  }

  // As a program of that one statement, it declares none and may set any.
  const auto& statements = program.instructions;
  if (function.kernel.shared_registers == 0 &&
      std::ranges::count(statements, init_shared_registers, &il::Instruction::opcode) != 0)
    function.kernel.shared_registers = isa::first_clause_temporary;

  if (gds_bytes > isa::abi::declared_gds_bytes)
    throw Unsupported{fmt::format("the GDS is limited to {} bytes", isa::abi::declared_gds_bytes)};
  const unsigned owners = absolute_sharing ? chip.wavefront_size : function.group_size;
  lds_bytes += std::uint64_t{4} * dwords_per_thread * owners;
  if (lds_bytes > chip.lds_bytes)
    throw Unsupported{fmt::format("the kernel needs {} bytes of local memory (LDS), and {} has {}",
                                  lds_bytes, chip.name, chip.lds_bytes)};
  function.kernel.lds_bytes = static_cast<std::uint32_t>(lds_bytes);
}

} // namespace taiga::backend
