#pragma once

#include "backend/expansions.h"
#include "il/program.h"
#include "isa/chip.h"

#include <map>
#include <span>

namespace taiga::backend {

using Lanes = std::array<Operand, 4>;

/// Unwinds the translation of IL; translate() turns it into an Error.
struct Unsupported {
  std::string message;
};

/// What a program's declarations say, wherever in it they stand.
struct Declarations {
  struct Allocation {
    std::uint32_t base = 0;
    std::uint32_t stride = 0; ///< Of a structured one.
  };

  /// Also sets the function's group size, LDS size and scratch arrays.
  Declarations(const il::Program& program, const isa::Chip& chip, Function& function);

  std::map<std::pair<il::RegisterKind, std::uint32_t>, const il::Instruction*> literals;
  std::map<std::pair<il::RegisterKind, std::uint32_t>, const il::Instruction*> inputs;
  std::map<std::uint32_t, const il::Instruction*> resources, uavs;
  std::vector<const il::Instruction*> defaults;
  std::span<const std::uint32_t> immediates;
  std::map<std::uint32_t, Allocation> lds_allocations, gds_allocations;
  /// Of the x# that a register indexes, the number in Function::arrays. The others are variables.
  std::map<std::uint32_t, std::uint32_t> scratch_arrays;
  std::optional<std::array<std::uint32_t, 3>> fixed_group_size;
  std::uint32_t dwords_per_thread = 0;
  bool absolute_sharing = false;
};

/// Reads and writes IL's registers, with their swizzles, masks and modifiers.
class Registers {
public:
  /// Emits the thread's ids, so the builder must be at the start of the function.
  Registers(Builder& builder, const il::Program& program, const Declarations& declarations,
            const isa::Chip& chip);

  /// The lanes in `wanted`. Only floats keep modifiers; for other types they are applied.
  Lanes read(const il::Source& source, il::SourceType type, unsigned wanted = 15);
  Operand read_lane(const il::Source& source, il::SourceType type, unsigned lane = 0) {
    return read(source, type, 1U << lane)[lane];
  }
  /// The same of an input, evaluated at an offset from the pixel's centre.
  Lanes read_beside(const il::Source& source, Operand right, Operand down);
  Pair read_pair(const il::Source& source, il::SourceType type);
  void write(const il::Instruction& instruction, const Lanes& results);
  void write_all(const il::Instruction& instruction, Operand result) {
    write(instruction, {result, result, result, result});
  }

  Operand flat_id_in_group() const { return ids_.at(il::RegisterKind::flat_id_in_group)[0]; }
  Operand lane_id();
  /// Exports the o# that were written.
  void export_outputs();

private:
  void compute_pixel_ids();
  void compute_ids(const il::Program& program, const std::vector<Operand>& entry);
  Builder::Variable variable(const il::Register& reg, unsigned lane);
  std::optional<Access> memory_of(const il::Register& reg) const;
  Operand index(const il::Register& reg);
  Operand immediate(Operand index, unsigned lane);
  Operand choose_immediate(Operand index, unsigned lane, std::uint32_t first, std::uint32_t count);
  Operand input(const il::Register& reg, unsigned lane);
  Lanes read_register(const il::Register& reg, unsigned wanted);
  Operand modify_float(Operand value, const il::Source& source);
  Operand scale_and_clamp(Operand value, const il::Controls& controls);

  Builder& builder_;
  const Declarations& declarations_;
  const isa::Chip& chip_;
  std::map<il::RegisterKind, Lanes> ids_;
  Lanes position_; ///< Where a pixel's inputs are evaluated.
  std::unordered_map<std::uint64_t, Builder::Variable> variables_;
  std::map<std::uint32_t, unsigned> written_outputs_;
};

/// The lanes that take an instruction's result.
unsigned result_lanes(const il::Instruction& instruction);

} // namespace taiga::backend
