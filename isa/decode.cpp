#include "isa/encoding.h"
#include "isa/fields.h"
#include "isa/rules.h"
#include "isa/spelling.h"

#include <algorithm>
#include <fmt/format.h>

namespace taiga::isa {
namespace {

struct FieldReader {
  const std::uint32_t* words;

  std::uint32_t get(fields::Field field) const {
    return words[field.word] >> field.low & ((1U << field.width) - 1);
  }
  template <class T>
  void operator()(const fields::Name& /*name*/, T& member, unsigned word, unsigned low,
                  unsigned width, int bias = 0) const {
    int value = int(get({word, low, width}));
    if (std::is_signed_v<T> && value >= 1 << (width - 1)) value -= 1 << width;
    member = static_cast<T>(value + bias);
  }
};

/// Sets `op` to the row of the table that matches.
template <class Op> bool look_up(Op& op, const auto& table, auto matches) {
  const auto* row = std::ranges::find_if(table, matches);
  if (row == std::end(table)) return false;
  op = static_cast<Op>(row - std::begin(table));
  return true;
}

std::string explain_unknown(std::string_view kind, unsigned code) {
  for (const spelling::OtherStage& other : spelling::other_stages)
    if (kind == other.kind && code >= other.first_code && code <= other.last_code)
      return fmt::format("{} opcode {} {}", kind, code, spelling::is_for_other_stages);
  return fmt::format("unknown {} opcode {}", kind, code);
}

class Decoder {
public:
  explicit Decoder(const Kernel& kernel) : kernel_(kernel), slots_(kernel.words.size() / 2) {}

  Result<Code> run() {
    std::vector<std::uint32_t> first_slots;
    std::uint32_t furthest_target = 0;
    // Subroutines may follow the end of the program, so go on as far as anything leads.
    for (bool done = false; !done; ++slot_) {
      first_slots.push_back(slot_);
      CfInstruction& cf = code_.emplace_back();
      TAIGA_TRY(control_flow(cf));
      if (info(cf.op).has_target && cf.op != CfOp::POP)
        furthest_target = std::max(furthest_target, cf.target);
      done = (cf.end_of_program || cf.op == CfOp::RETURN) && slot_ >= furthest_target;
    }
    first_slots.push_back(slot_);
    for (CfInstruction& cf : code_) {
      if (!info(cf.op).has_target) continue;
      const auto found = std::ranges::lower_bound(first_slots, cf.target);
      if (found == first_slots.end() || *found != cf.target)
        return fail(cf.slot, "its target is not a control-flow instruction");
      cf.target = found - first_slots.begin();
    }
    return std::move(code_);
  }

private:
  Error fail(std::uint32_t slot, std::string_view what) const {
    return {fmt::format("malformed machine code in '{}' at slot {}: {}", kernel_.name, slot, what)};
  }

  FieldReader at(std::size_t slot) const { return {&kernel_.words[slot * 2]}; }

  FieldReader open(Provenance& instruction, std::uint32_t slot) const {
    instruction.slot = slot;
    if (slot < kernel_.slot_origins.size() && kernel_.slot_origins[slot] < kernel_.origins.size())
      instruction.origin = kernel_.slot_origins[slot];
    return at(slot);
  }

  Result<> claim_clause(std::size_t start, std::size_t slots) {
    if (start + slots > slots_) return fail(slot_, "its clause lies outside the code");
    // Words may share a clause, but a small file must not unfold into gigabytes that way.
    clause_slots_ += slots;
    if (clause_slots_ > 8 * slots_) return fail(slot_, "too many clauses overlap");
    return {};
  }

  Result<> alu(AluInstruction& in, std::uint32_t slot) const {
    const FieldReader io = open(in, slot);
    const bool op3 = io.get(fields::alu_is_op3) != 0;
    const unsigned code = io.get(op3 ? fields::op3_opcode : fields::op2_opcode);
    if (!look_up(in.op, alu_ops, [&](const AluOpInfo& row) {
          return row.code == code && (row.encoding == AluEncoding::op3) == op3;
        }))
      return fail(slot, explain_unknown(op3 ? "OP3" : "OP2", code));
    in.write = op3 && in.op != AluOp::LDS_IDX_OP;
    fields::alu(io, in);
    if (in.op != AluOp::LDS_IDX_OP) return {};
    const unsigned lds_code = io.get(fields::lds_opcode);
    if (!look_up(in.lds_op, lds_ops, [&](const LdsOpInfo& row) { return row.code == lds_code; }))
      return fail(slot, fmt::format("unknown LDS opcode {}", lds_code));
    for (unsigned bit = 0; bit < std::size(fields::lds_offset_bits); ++bit)
      in.lds_offset |= io.get(fields::lds_offset_bits[bit]) << bit;
    return {};
  }

  Result<> alu_clause(CfInstruction& cf, const FieldReader& io) {
    std::uint32_t slot = io.get(fields::clause_address);
    const std::uint32_t end = slot + io.get(fields::clause_count) + 1;
    TAIGA_TRY(claim_clause(slot, end - slot));
    while (slot < end) {
      Bundle& bundle = cf.bundles.emplace_back();
      do {
        if (slot == end) return fail(slot - 1, "a bundle runs past the end of its clause");
        TAIGA_TRY(alu(bundle.instructions.emplace_back(), slot));
      } while (at(slot++).get(fields::alu_last) == 0);
      if (!derive_units(bundle.instructions))
        return fail(slot - 1, "two instructions of a bundle need the t unit");
      const unsigned literals = literal_slots(bundle.instructions);
      if (slot + literals > end) return fail(slot - 1, "literals run past the end of the clause");
      if (literals != 0) std::copy_n(at(slot).words, literals * 2, bundle.literals.begin());
      slot += literals;
    }
    return {};
  }

  Result<> fetch_clause(CfInstruction& cf, const FieldReader& word) {
    std::uint32_t slot = word.get(fields::cf_address);
    cf.fetches.resize(word.get(fields::cf_count) + 1);

    if (slot % 2 != 0) return fail(slot_, "a fetch clause must start at an even slot");
    TAIGA_TRY(claim_clause(slot, cf.fetches.size() * 2));
    for (FetchInstruction& in : cf.fetches) {
      const FieldReader io = open(in, slot);
      const bool memory = io.get(fields::fetch_opcode) == fields::memory_fetch_opcode;
      const unsigned code = io.get(memory ? fields::memory_opcode : fields::fetch_opcode);
      if (!look_up(in.op, fetch_ops, [&](const FetchOpInfo& row) {
            return row.code == code && (row.kind == FetchClass::memory) == memory;
          }))
        return fail(slot, explain_unknown(memory ? "memory" : "fetch", code));
      fields::fetch(io, in);
      if ((in.op == FetchOp::MEM_GDS) != (cf.op == CfOp::GDS))
        return fail(slot, "GDS operations, and nothing else, belong in a GDS clause");
      if (in.op == FetchOp::MEM_GDS &&
          (std::ranges::any_of(fields::gds_extras,
                               [&](auto field) { return io.get(field) != 0; }) ||
           !look_up(in.gds_op, lds_ops,
                    [&](const LdsOpInfo& row) { return row.code == io.get(fields::gds_opcode); })))
        return fail(slot, "this form of GDS operation is not supported");
      slot += 2;
    }
    return {};
  }

  Result<> control_flow(CfInstruction& cf) {
    if (slot_ + 1 < slots_ && at(slot_).get(fields::clause_opcode) == fields::alu_extended_opcode) {
      const FieldReader extension = at(slot_++);
      fields::alu_extension(extension, cf);
      if (at(slot_).get(fields::cf_is_alu) == 0)
        return fail(slot_, "ALU_EXTENDED is not followed by an ALU clause");
    }
    if (slot_ >= slots_) return fail(slot_, "the code stops before END_OF_PROGRAM");
    const FieldReader io = open(cf, slot_);
    const bool is_alu = io.get(fields::cf_is_alu) != 0;
    const unsigned code = io.get(is_alu ? fields::clause_opcode : fields::cf_opcode);
    if (!look_up(cf.op, cf_ops, [&](const CfOpInfo& row) {
          return row.code == code && (row.kind == CfClass::alu) == is_alu;
        }))
      return fail(slot_, explain_unknown(is_alu ? "ALU clause" : "control-flow", code));
    fields::control_flow(io, cf);
    switch (info(cf.op).kind) {
    case CfClass::alu: return alu_clause(cf, io);
    case CfClass::fetch: return fetch_clause(cf, io);
    case CfClass::flow:
      if (fields::has_address(cf)) cf.target = io.get(fields::cf_address);
      return {};
    case CfClass::rat: {
      const unsigned rat_code = io.get(fields::rat_opcode);
      if (look_up(cf.output.rat_op, rat_ops, [&](auto& row) { return row.code == rat_code; }))
        return {};
      return fail(slot_, fmt::format("unknown RAT opcode {}", rat_code));
    }
    default: return {};
    }
  }

  const Kernel& kernel_;
  const std::size_t slots_;
  std::size_t clause_slots_ = 0;
  std::uint32_t slot_ = 0;
  Code code_;
};

} // namespace

Result<Code> decode(const Kernel& kernel) { return Decoder(kernel).run(); }

} // namespace taiga::isa
