#pragma once

#include "isa/code.h"

#include <optional>
#include <span>
#include <string>

// The hardware rules that a scheduler must meet and the validator checks, written once for both.
namespace taiga::isa {

constexpr bool is_register(std::uint16_t source) { return source < register_count; }

struct KcacheEntry {
  unsigned set;
  unsigned entry;
};

constexpr std::optional<KcacheEntry> kcache_entry(std::uint16_t source) {
  for (unsigned set = 0; set < sel::kcache.size(); ++set)
    if (source >= sel::kcache[set] && source < sel::kcache[set] + 32)
      return KcacheEntry{set, unsigned(source - sel::kcache[set])};
  return {};
}

constexpr bool is_parameter(std::uint16_t source) {
  return source >= sel::first_parameter && source < sel::first_parameter + sel::parameter_count;
}

constexpr bool reads_lds_queue(std::uint16_t source) {
  return source >= sel::lds_queue_a && source <= sel::lds_pop_b;
}

/// Sets each instruction's `unit` as the hardware derives it from opcodes, channels and order.
/// Fails when two instructions would need the t unit.
bool derive_units(std::span<AluInstruction> bundle);

/// How many 64-bit slots of literals follow the bundle: 0, 1 or 2.
unsigned literal_slots(std::span<const AluInstruction> bundle);

/// Finds bank swizzles that satisfy the register ports, the t unit's rule for constants, and the
/// rule that LDS queue A is read in the first cycle. It looks only at each instruction's opcode,
/// `unit`, and its sources' `sel` and `channel`. On failure the swizzles are unspecified.
bool assign_bank_swizzles(std::span<AluInstruction> bundle);

/// Whether the swizzles that the bundle has satisfy those same rules.
bool bank_swizzles_fit(std::span<const AluInstruction> bundle);

/// Whether the bundle reads at most two halves of kcache constants.
bool kcache_ports_fit(std::span<const AluInstruction> bundle);

/// What following every path through the control flow shows about the stack.
struct StackUse {
  struct Fault {
    std::size_t instruction;
    std::string rule;
  };
  unsigned subentries = 0; ///< At the deepest point.
  std::optional<Fault> fault;
};

StackUse trace_stack(const Code& code, unsigned subentries_per_entry);

/// The STACK_SIZE to give the code. As in Mesa, it counts fours of subentries on every chip, which
/// is more than the manual asks for where an entry has eight.
unsigned stack_size(const Code& code, unsigned subentries_per_entry = 4);

} // namespace taiga::isa
