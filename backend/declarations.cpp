#include "backend/registers.h"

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

} // namespace

Declarations::Declarations(const il::Program& program, const isa::Chip& chip, Function& function) {
  using enum il::Opcode;
  const std::set<std::uint32_t> indexed = arrays_indexed_by_register(program);
  std::uint32_t& scratch_elements = function.kernel.scratch_elements;
  std::uint64_t lds_bytes = 0;
  function.group_size = program.mode == il::Mode::pixel ? chip.wavefront_size : chip.max_group_size;

  for (const il::Instruction& instruction : program.instructions) {
    const std::uint32_t id = instruction.controls.id;
    const auto& numbers = instruction.numbers;
    switch (instruction.opcode) {
    case dcl_literal: literals[instruction.destination->reg.number] = &instruction; break;
    case dcl_resource:
    case dcl_raw_srv:
    case dcl_struct_srv: resources[id] = &instruction; break;
    case dcl_uav:
    case dcl_raw_uav:
    case dcl_arena_uav:
    case dcl_struct_uav: uavs[id] = &instruction; break;
    case dcl_lds:
    case dcl_struct_lds: {
      const bool structured = instruction.opcode == dcl_struct_lds;
      const Share share{static_cast<std::uint32_t>(lds_bytes), structured ? numbers[0] : 0};
      const std::uint64_t bytes = std::uint64_t{numbers[0]} * (structured ? numbers[1] : 1);
      if (shares.try_emplace(id, share).second)
        lds_bytes += (std::min(bytes, 1UL << 40) + 3) & ~3UL;
      break;
    }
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

  const unsigned owners = absolute_sharing ? chip.wavefront_size : function.group_size;
  lds_bytes += std::uint64_t{4} * dwords_per_thread * owners;
  if (lds_bytes > chip.lds_bytes)
    throw Unsupported{fmt::format("the kernel needs {} bytes of local memory (LDS), and {} has {}",
                                  lds_bytes, chip.name, chip.lds_bytes)};
  function.kernel.lds_bytes = static_cast<std::uint32_t>(lds_bytes);
}

} // namespace taiga::backend
