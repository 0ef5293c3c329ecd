#include "isa/rules.h"

#include <algorithm>

namespace taiga::isa {
namespace {

constexpr unsigned max_stack_size = 255;

using Cycles = std::array<std::uint8_t, 3>;
constexpr Cycles vector_cycles[] = {{0, 1, 2}, {0, 2, 1}, {1, 2, 0},
                                    {1, 0, 2}, {2, 0, 1}, {2, 1, 0}};
constexpr Cycles trans_cycles[] = {{2, 1, 0}, {1, 2, 2}, {2, 1, 2}, {2, 2, 1}};

std::span<const Cycles> swizzles_of(const AluInstruction& instruction) {
  if (instruction.unit == trans_unit) return trans_cycles;
  return vector_cycles;
}

std::span<const AluSource> sources_of(const AluInstruction& instruction) {
  return std::span(instruction.sources).first(instruction.source_count());
}

bool is_constant(const AluSource& source) {
  return kcache_entry(source.sel) ||
         (source.sel >= sel::double_one_low && source.sel <= sel::literal);
}

/// For each cycle and channel, one more than the register being read, or 0.
using Ports = std::array<std::array<std::uint8_t, 4>, 3>;

bool reserve(Ports& ports, const AluInstruction& instruction, const Cycles& cycles) {
  const auto sources = sources_of(instruction);
  const bool in_trans = instruction.unit == trans_unit;
  const auto constants = in_trans ? std::ranges::count_if(sources, is_constant) : 0;
  if (constants > 2) return false;
  for (unsigned i = 0; i < sources.size(); ++i) {
    const AluSource& source = sources[i];
    if (!in_trans && i == 1 && source.sel == sources[0].sel && source.channel == sources[0].channel)
      continue;
    if (source.sel == sel::lds_queue_a || source.sel == sel::lds_pop_a) {
      if (cycles[i] != 0) return false;
    } else if (source.sel == sel::previous_vector || source.sel == sel::previous_scalar) {
      if (cycles[i] < constants) return false;
    } else if (is_register(source.sel)) {
      std::uint8_t& port = ports[cycles[i]][source.channel % 4];
      if (cycles[i] < constants || (port != 0 && port != source.sel + 1)) return false;
      port = source.sel + 1;
    }
  }
  return true;
}

/// Works from the back, because the t unit has the fewest choices.
bool search_swizzles(std::span<AluInstruction> bundle, const Ports& ports) {
  if (bundle.empty()) return true;
  AluInstruction& instruction = bundle.back();
  const auto swizzles = swizzles_of(instruction);
  std::array<Ports, std::size(vector_cycles)> failed;
  auto* failed_end = failed.begin();
  for (unsigned swizzle = 0; swizzle < swizzles.size(); ++swizzle) {
    Ports next = ports;
    if (!reserve(next, instruction, swizzles[swizzle])) continue;
    if (std::find(failed.begin(), failed_end, next) != failed_end) continue;
    instruction.bank_swizzle = swizzle;
    if (search_swizzles(bundle.first(bundle.size() - 1), next)) return true;
    *failed_end++ = next;
  }
  return false;
}

/// Follows the control flow with the kinds of the live frames in place of their masks.
class StackTracer {
public:
  StackTracer(const Code& code, unsigned subentries_per_entry)
      : code_(code), per_entry_(subentries_per_entry), entry_(code.size()) {}

  StackUse run() {
    visit(0, {});
    while (!work_.empty() && !use_.fault) {
      at_ = work_.back();
      work_.pop_back();
      step(code_[at_], *entry_[at_]);
    }
    return use_;
  }

private:
  static constexpr char push = 'p', loop = 'l', call = 'c';
  using Frames = std::string;

  void fail(const char* rule) {
    if (!use_.fault) use_.fault = {at_, rule};
  }

  void measure(const Frames& frames) {
    const auto pushes = unsigned(std::ranges::count(frames, push));
    const unsigned used = per_entry_ * (frames.size() - pushes) + pushes + (pushes != 0 ? 1 : 0);
    use_.subentries = std::max(use_.subentries, used);
    if (used > per_entry_ * max_stack_size) fail("the stack is deeper than STACK_SIZE can express");
  }

  void visit(std::size_t index, const Frames& frames) {
    if (index >= code_.size()) return fail("control flow runs past the last instruction");
    measure(frames);
    if (!entry_[index]) {
      entry_[index] = frames;
      work_.push_back(index);
    } else if (*entry_[index] != frames) {
      fail("paths meet with different stacks");
    }
  }

  Frames popped(Frames frames, unsigned count) {
    for (; count != 0; --count) {
      if (frames.ends_with(push))
        frames.pop_back();
      else
        fail("a pop has no matching push");
    }
    return frames;
  }

  /// Leaves in `frames` what falling through sees, and says whether that can happen.
  bool apply(const CfInstruction& cf, Frames& frames) {
    using enum CfOp;
    switch (cf.op) {
    case PUSH:
    case ALU_PUSH_BEFORE: frames += push; break;
    case POP: frames = popped(frames, cf.pop_count); break;
    case ALU_POP_AFTER: frames = popped(frames, 1); break;
    case ALU_POP2_AFTER: frames = popped(frames, 2); break;
    case ELSE:
    case ALU_ELSE_AFTER:
      if (!frames.ends_with(push)) fail("an else has no matching push");
      if (cf.op == ALU_ELSE_AFTER) break;
      [[fallthrough]];
    case KILL:
    case JUMP: visit(cf.target, popped(frames, cf.pop_count)); break;
    case JUMPTABLE:
      if (cf.target - at_ - 1 > max_jump_table_entries)
        return fail("a jump table has 0 to 256 entries, and ADDR comes after them"), false;
      for (std::size_t entry = at_ + 1; entry <= cf.target; ++entry)
        visit(entry, frames);
      break;
    case LOOP_START:
    case LOOP_START_DX10:
    case LOOP_START_NO_AL:
      visit(cf.target, frames);
      frames += loop;
      break;
    case LOOP_END:
      if (!frames.ends_with(loop)) return fail("a loop ends with another frame on top"), false;
      visit(cf.target, frames);
      frames.pop_back();
      break;
    case LOOP_BREAK:
    case LOOP_CONTINUE:
    case ALU_BREAK:
    case ALU_CONTINUE: {
      const auto innermost = frames.rfind(loop);
      if (innermost == Frames::npos) return fail("a break or continue is outside any loop"), false;
      if (info(cf.op).kind == CfClass::flow) visit(cf.target, frames.substr(0, innermost + 1));
      break;
    }
    case CALL:
      // A subroutine is traced once, at the depth of its first caller.
      if (cf.target >= code_.size() || !entry_[cf.target]) visit(cf.target, frames + call);
      break;
    case RETURN:
      if (!frames.ends_with(call)) fail("a return has no call on top of the stack");
      return false;
    default: break;
    }
    return true;
  }

  void step(const CfInstruction& cf, Frames frames) {
    if (!apply(cf, frames)) return;
    if (!cf.end_of_program)
      visit(at_ + 1, frames);
    else if (!frames.empty())
      fail("the stack is not empty at the end of the program");
  }

  const Code& code_;
  unsigned per_entry_;
  std::vector<std::optional<Frames>> entry_;
  std::vector<std::size_t> work_;
  std::size_t at_ = 0;
  StackUse use_;
};

} // namespace

bool derive_units(std::span<AluInstruction> bundle) {
  unsigned taken = 0;
  for (AluInstruction& instruction : bundle) {
    instruction.unit = instruction.channel % 4;
    if (info(instruction.op).units == AluUnits::trans || (taken >> instruction.unit & 1) != 0)
      instruction.unit = trans_unit;
    if ((taken >> instruction.unit & 1) != 0) return false;
    taken |= 1U << instruction.unit;
  }
  return true;
}

unsigned literal_slots(std::span<const AluInstruction> bundle) {
  unsigned slots = 0;
  for (const AluInstruction& instruction : bundle) {
    // The hardware looks at every source field that the encoding has, used or not.
    const unsigned fields = info(instruction.op).encoding == AluEncoding::op3 ? 3 : 2;
    for (const AluSource& source : std::span(instruction.sources).first(fields)) {
      if (source.sel == sel::literal) slots = std::max(slots, source.channel % 4 / 2 + 1U);
      if (source.sel == sel::lds_direct_a || source.sel == sel::lds_direct_b)
        slots = std::max(slots, 1U);
    }
  }
  return slots;
}

bool assign_bank_swizzles(std::span<AluInstruction> bundle) { return search_swizzles(bundle, {}); }

bool bank_swizzles_fit(std::span<const AluInstruction> bundle) {
  Ports ports{};
  return std::ranges::all_of(bundle, [&](const AluInstruction& instruction) {
    const auto swizzles = swizzles_of(instruction);
    return instruction.bank_swizzle < swizzles.size() &&
           reserve(ports, instruction, swizzles[instruction.bank_swizzle]);
  });
}

bool kcache_ports_fit(std::span<const AluInstruction> bundle) {
  std::array<unsigned, 2> halves{};
  for (const AluInstruction& instruction : bundle) {
    for (const AluSource& source : sources_of(instruction)) {
      if (!kcache_entry(source.sel)) continue;
      const unsigned half = source.sel * 2 + source.channel / 2;
      auto* port = std::ranges::find_if(halves, [&](unsigned h) { return h == half || h == 0; });
      if (port == halves.end()) return false;
      *port = half;
    }
  }
  return true;
}

StackUse trace_stack(const Code& code, unsigned subentries_per_entry) {
  return StackTracer(code, subentries_per_entry).run();
}

unsigned stack_size(const Code& code, unsigned subentries_per_entry) {
  return std::min((trace_stack(code, subentries_per_entry).subentries + 3) / 4, max_stack_size);
}

} // namespace taiga::isa
