#pragma once

#include "device/executable.h"
#include "isa/chip.h"

namespace taiga::device {

/// Gives a plan's spaces and constants their values for a launch. It owns the chip's memories
/// that lie outside the LDS and device memory.
class Binder {
public:
  Binder(const isa::Chip& chip, const Memory& memory) : chip_(chip), memory_(memory) {}

  /// Zeroes the GDS and the SyncState, and loads the append counters from memory.
  void begin_launch(const Plan& plan, const Launch& launch);
  void bind(Variant& variant, const isa::Kernel& kernel, const Launch& launch);
  /// Saves the append counters.
  void end_launch(const Launch& launch);

private:
  std::span<std::byte> memory_of(Space space, const isa::Kernel& kernel, const Launch& launch);
  std::uint32_t value_of(Constant constant, const Plan& plan, const Launch& launch) const;
  void for_each_counter(const Launch& launch, auto visit);

  const isa::Chip& chip_;
  const Memory& memory_;
  std::vector<std::uint32_t> shared_registers_;
  std::vector<std::uint32_t> gds_; ///< Empty unless the launch uses it.
  std::vector<std::uint32_t> sync_state_;
  std::array<std::vector<std::uint32_t>, 2> llvm_resources_; ///< Code and arguments.
  std::vector<std::uint32_t> space_bytes_;
};

} // namespace taiga::device
