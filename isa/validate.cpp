#include "isa/validate.h"

#include "isa/disassemble.h"
#include "isa/encoding.h"
#include "isa/rules.h"

#include <algorithm>
#include <bitset>
#include <fmt/format.h>

namespace taiga::isa {
namespace {

constexpr std::string_view only_for_pixels = "only a pixel kernel can use this opcode";

/// What the checks of one kernel share.
struct Context {
  const Kernel& kernel;
  const Chip& chip;
  std::vector<Violation> violations;

  void report(std::string_view rule, const Provenance& where, const std::string& instruction) {
    violations.push_back({std::string(rule), where, instruction});
  }
  bool allocated(unsigned gpr, unsigned count = 1) const {
    return gpr + count <= std::min(kernel.registers, first_clause_temporary);
  }
};

bool is_known_special(std::uint16_t source) {
  return (source >= sel::lds_queue_a && source <= sel::lds_direct_b) ||
         (source >= sel::time_high && source <= sel::loop_index) ||
         (source >= sel::double_one_low && source <= sel::previous_scalar);
}

bool uses_ar(const AluInstruction& in) {
  return (in.index_mode == IndexMode::ar || in.index_mode == IndexMode::shared_plus_ar) &&
         (in.relative || std::any_of(in.sources.begin(), in.sources.begin() + in.source_count(),
                                     [](const AluSource& source) { return source.relative; }));
}

/// Walks one ALU clause, keeping the state that lives only as long as a clause does.
class AluClauseChecker {
public:
  AluClauseChecker(Context& context, const CfInstruction& cf) : context_(context), cf_(cf) {}

  void run() {
    for (const Bundle& bundle : cf_.bundles) {
      bundle_ = &bundle;
      for (const AluInstruction& in : bundle.instructions) {
        at_ = &in;
        check_unit(in);
        check_modifiers(in);
        for (unsigned i = 0; i < in.source_count(); ++i)
          check_source(in, in.sources[i]);
        check_interpolation(in);
      }
      at_ = bundle.instructions.data();
      check_bundle(bundle.instructions);
      retire(bundle.instructions);
    }
    require(queue_.empty(), "the LDS queue must be empty at the end of a clause");
  }

private:
  void require(bool holds, std::string_view rule) {
    if (!holds) context_.report(rule, *at_, describe(*at_, *bundle_));
  }

  long count(auto matches) const { return std::ranges::count_if(bundle_->instructions, matches); }

  bool any_source(auto matches) const {
    return count([&](const AluInstruction& in) {
             return std::any_of(in.sources.begin(), in.sources.begin() + in.source_count(),
                                matches);
           }) != 0;
  }

  void check_unit(const AluInstruction& in) {
    const AluOpInfo& op = info(in.op);
    require(&in == bundle_->instructions.data() || (&in - 1)->unit < in.unit,
            "a bundle must be in the order x, y, z, w, t");
    require(op.units != AluUnits::vector || in.unit != trans_unit,
            "the t unit cannot run this opcode");
    require(in.op != AluOp::LDS_IDX_OP || !info(in.lds_op).has(LdsOpInfo::gds_only),
            "only the GDS has this operation");
    require(!op.has(AluOpInfo::needs_fp64) || context_.chip.has_fp64,
            "the chip has neither doubles nor FMA");
    if (op.slots > 1)
      require(count([&](const AluInstruction& other) {
                return other.op == in.op && other.unit / op.slots == in.unit / op.slots;
              }) == op.slots,
              op.slots == 2 ? "the opcode must fill xy or zw" : "the opcode must fill xyzw");
    require(in.predicate == PredicateSelect::always ||
                (predicate_set_ && in.predicate >= PredicateSelect::when_clear),
            "a predicate must be set earlier in the clause");
    require(!uses_ar(in) || ar_set_, "AR must be loaded earlier in the clause");
    require(!in.relative || in.gpr < first_clause_temporary,
            "a clause temporary cannot be indexed");
  }

  void check_interpolation(const AluInstruction& in) {
    const bool interpolates = info(in.op).has(AluOpInfo::interpolates);
    require(!interpolates || context_.kernel.pixel_mode, only_for_pixels);
    for (unsigned i = 0; i < in.source_count(); ++i)
      require(is_parameter(in.sources[i].sel) == (interpolates && i + 1 == in.source_count()),
              "the last source of an INTERP opcode, and no other, is a parameter");
    require(in.op != AluOp::INTERP_X || in.unit < 2, "INTERP_X must fill xy");
    require(in.op != AluOp::INTERP_Z || in.unit >= 2, "INTERP_Z must fill zw");
  }

  void check_modifiers(const AluInstruction& in) {
    const AluOpInfo& op = info(in.op);
    require(op.result_type != AluType::bits || (!in.clamp && in.scale == OutputScale::none),
            "output modifiers are for floats only");
    require(op.has(AluOpInfo::sets_predicate) || (!in.update_exec_mask && !in.update_predicate),
            "only PRED_SET opcodes update the mask or the predicate");
    const unsigned fields = op.encoding == AluEncoding::op3 ? 3 : 2;
    for (unsigned i = in.source_count(); i < fields; ++i)
      require(in.sources[i].sel != sel::literal, "an unused source must not name a literal");
  }

  void check_register(const AluInstruction& in, const AluSource& source) {
    if (source.relative && in.index_mode >= IndexMode::shared) return;
    if (source.sel >= first_clause_temporary) {
      require(!source.relative, "a clause temporary cannot be indexed");
      require(written_[source.sel * 4 + source.channel],
              "a clause temporary must be written earlier in the clause");
      return;
    }
    require(context_.allocated(source.sel), "the register is beyond NUM_GPRS");
    if (previous_ == nullptr) return;
    for (const AluInstruction& writer : previous_->instructions)
      require(!writer.write || writer.relative == source.relative || writer.gpr != source.sel ||
                  writer.channel != source.channel,
              "a bundle must separate indexed and plain access to one register");
  }

  void check_source(const AluInstruction& in, const AluSource& source) {
    require(info(in.op).source_type != AluType::bits || (!source.negate && !source.absolute),
            "source modifiers are for floats only");
    if (is_register(source.sel)) return check_register(in, source);
    if (const auto constant = kcache_entry(source.sel)) {
      const KcacheMode mode = cf_.kcache[constant->set].mode;
      require(mode != KcacheMode::none && (mode != KcacheMode::lock16 || constant->entry < 16),
              "the clause has not locked this constant");
      require(!source.relative, "the kcache cannot be indexed");
    } else if (reads_lds_queue(source.sel)) {
      const bool b = source.sel == sel::lds_queue_b || source.sel == sel::lds_pop_b;
      require(!queue_.empty() && queue_.front() > (b ? 1 : 0), "the LDS queue is empty");
      require(in.unit != trans_unit, "the t unit cannot read the LDS queue");
    } else if (source.sel == sel::previous_vector || source.sel == sel::previous_scalar) {
      const unsigned unit = source.sel == sel::previous_scalar ? trans_unit : source.channel;
      require(previous_ != nullptr &&
                  std::ranges::count(previous_->instructions, unit, &AluInstruction::unit) != 0,
              "PV and PS need a result of that unit in the clause's previous bundle");
    } else {
      require(is_known_special(source.sel) || is_parameter(source.sel),
              "the source does not exist");
    }
  }

  bool pops() const {
    return any_source([](auto& s) { return s.sel == sel::lds_pop_a || s.sel == sel::lds_pop_b; });
  }

  void check_bundle(std::span<const AluInstruction> bundle) {
    require(bank_swizzles_fit(bundle), "the bank swizzles do not fit the read ports");
    require(kcache_ports_fit(bundle), "a bundle reads at most two halves of kcache constants");
    require(count([](const AluInstruction& in) {
              return info(in.op).has(AluOpInfo::sets_predicate) && in.unit % info(in.op).slots == 0;
            }) <= 1,
            "a bundle has at most one PRED_SET");
    require(count([](auto& in) { return in.op == AluOp::LDS_IDX_OP; }) <= 1,
            "a bundle has at most one LDS operation");
    const long loads_of_ar = count([](auto& in) { return in.op == AluOp::MOVA_INT; });
    require(loads_of_ar <= 1, "a bundle has at most one MOVA");
    require(loads_of_ar == 0 || count(uses_ar) == 0, "no operand beside a MOVA may be indexed");
    require(!pops() || !any_source([](auto& s) {
      return s.sel == sel::lds_queue_a || s.sel == sel::lds_queue_b;
    }),
            "popping and plain reads of the LDS queue cannot share a bundle");
  }

  void retire(std::span<const AluInstruction> bundle) {
    if (pops() && !queue_.empty()) queue_.erase(queue_.begin());
    for (const AluInstruction& in : bundle) {
      if (in.write && !in.relative) written_.set(in.gpr * 4 + in.channel);
      if (in.op == AluOp::LDS_IDX_OP && info(in.lds_op).results != 0)
        queue_.push_back(info(in.lds_op).results);
      predicate_set_ |= in.update_predicate;
      ar_set_ |= in.op == AluOp::MOVA_INT;
    }
    previous_ = bundle_;
  }

  Context& context_;
  const CfInstruction& cf_;
  const Bundle* bundle_ = nullptr;
  const Bundle* previous_ = nullptr;
  const AluInstruction* at_ = nullptr;
  std::bitset<register_count * 4> written_;
  std::vector<std::uint8_t> queue_; ///< For each entry, how many of the queues it fills.
  bool predicate_set_ = false;
  bool ar_set_ = false;
};

void check_fetch_clause(Context& context, const CfInstruction& cf) {
  if (cf.fetches.size() > max_fetch_clause_length)
    context.report("a fetch clause has at most 16 instructions", cf, describe(cf));
  std::bitset<(register_count + max_burst) * 4> fetched;
  for (const FetchInstruction& in : cf.fetches) {
    const auto require = [&](bool holds, std::string_view rule) {
      if (!holds) context.report(rule, in, describe(in));
    };
    const FetchClass kind = info(in.op).kind;
    const unsigned sources = in.op == FetchOp::MEM_GDS ? info(in.gds_op).sources
                             : kind == FetchClass::texture
                                 ? 4
                                 : unsigned(kind == FetchClass::vertex || in.indexed);
    require(context.allocated(in.gpr, in.burst) &&
                (sources == 0 || context.allocated(in.source_gpr)),
            "a fetch cannot use clause temporaries or registers beyond NUM_GPRS");
    for (const Select select : std::span(in.source_swizzle).first(sources))
      require(select > Select::w || !fetched[in.source_gpr * 4 + unsigned(select)],
              "an address cannot come from a fetch of the same clause");
    for (unsigned i = 0; i < in.burst * 4U; ++i)
      if (in.swizzle[i % 4] != Select::none) fetched.set(in.gpr * 4 + i);
    if (kind == FetchClass::texture) require(in.sampler < 18, "samplers are numbered 0 to 17");
    require(!info(in.op).reads_quad || context.kernel.pixel_mode, only_for_pixels);
    if (in.op == FetchOp::MEM_GDS && in.gds_op == LdsOp::ORDERED_ALLOC_RET)
      require(in.broadcasts, "an ordered allocation needs BCAST_FIRST_REQ");
    if (in.op == FetchOp::VFETCH && !in.use_resource_format)
      require(layout(in.format.data).elements != 0, "the data format does not exist");
    if (in.op == FetchOp::RD_SCRATCH)
      require(in.array_base + in.burst <= context.kernel.scratch_elements,
              "the element is beyond the kernel's scratch");
  }
}

void check_export(Context& context, const CfInstruction& cf) {
  const auto require = [&](bool holds, std::string_view rule) {
    if (!holds) context.report(rule, cf, describe(cf));
  };
  const Export& out = cf.output;
  require(context.allocated(out.gpr, out.burst) &&
              (!out.indexed || context.allocated(out.index_gpr)),
          "an export cannot use clause temporaries or registers beyond NUM_GPRS");
  if (cf.op == CfOp::MEM_SCRATCH)
    require(out.array_base + out.burst <= context.kernel.scratch_elements,
            "the element is beyond the kernel's scratch");
  require(!info(cf.op).is_combined || (!out.indexed && out.burst == 1),
          "a combined export has no index and no burst");
  if (info(cf.op).kind != CfClass::rat) return;
  require(out.rat < 12, "RATs are numbered 0 to 11");
  require(cf.op == CfOp::MEM_RAT || out.rat_op == RatOp::STORE_RAW,
          "the cacheless path has only STORE_RAW");
  // LLVM asks for no acknowledgement, and never reads the result.
  require(!info(out.rat_op).returns() || out.acknowledge || context.kernel.abi == Abi::llvm_r600,
          "a returning operation must be acknowledged");
}

void check_loop(Context& context, const Code& code, std::size_t index) {
  const CfInstruction& cf = code[index];
  const auto op_at = [&](std::size_t i) { return i < code.size() ? code[i].op : CfOp::NOP; };
  using enum CfOp;
  if (cf.op == LOOP_START || cf.op == LOOP_START_DX10 || cf.op == LOOP_START_NO_AL) {
    if (op_at(cf.target - 1) != LOOP_END || code[cf.target - 1].target != index + 1)
      context.report("a loop's start and end must each point just past the other", cf,
                     describe(cf));
  } else if ((cf.op == LOOP_BREAK || cf.op == LOOP_CONTINUE) && op_at(cf.target) != LOOP_END) {
    context.report("a break or continue must point at LOOP_END", cf, describe(cf));
  }
}

void check_control_flow(Context& context, const CfInstruction& cf) {
  const auto require = [&](bool holds, std::string_view rule) {
    if (!holds) context.report(rule, cf, describe(cf));
  };
  require(cf.condition == CfCondition::active || info(cf.op).takes_condition(),
          "only branches and loops have a condition");
  require(cf.op != CfOp::KILL || context.kernel.pixel_mode, only_for_pixels);
  require(cf.op != CfOp::JUMPTABLE || cf.jump_table <= 5, "JUMPTABLE_SEL is from 0 to 5");
}

void check_resources(Context& context, const Code& code) {
  const Kernel& kernel = context.kernel;
  const auto limit = [&](std::string_view what, unsigned used, unsigned available) {
    if (used > available)
      context.report(fmt::format("{} is {}, above the limit of {}", what, used, available), {}, "");
  };
  limit("NUM_GPRS", kernel.registers, register_count);
  limit("the LDS size", kernel.lds_bytes, context.chip.lds_bytes);
  const unsigned per_entry = context.chip.stack_subentries();
  const StackUse stack = trace_stack(code, per_entry);
  limit("the stack depth", (stack.subentries + per_entry - 1) / per_entry, kernel.stack_size);
  if (stack.fault) {
    const CfInstruction& cf = code[stack.fault->instruction];
    context.report(stack.fault->rule, cf, describe(cf));
  }
}

} // namespace

std::vector<Violation> find_violations(const Kernel& kernel, const Code& code, const Chip& chip) {
  Context context{kernel, chip, {}};
  check_resources(context, code);
  for (std::size_t index = 0; index < code.size(); ++index) {
    const CfInstruction& cf = code[index];
    check_control_flow(context, cf);
    switch (info(cf.op).kind) {
    case CfClass::alu: AluClauseChecker(context, cf).run(); break;
    case CfClass::fetch: check_fetch_clause(context, cf); break;
    case CfClass::flow: check_loop(context, code, index); break;
    default: check_export(context, cf);
    }
  }
  return std::move(context.violations);
}

std::vector<std::string> validate(const Kernel& kernel, const Chip& chip) {
  const Result<Code> code = decode(kernel);
  if (!code) return {code.error().message};
  std::vector<std::string> messages;
  for (const auto& [rule, where, instruction] : find_violations(kernel, *code, chip))
    messages.push_back(instruction.empty() ? fmt::format("{}: {}", kernel.name, rule)
                                           : fmt::format("{}, slot {}: {}: {}", kernel.name,
                                                         where.slot, rule, instruction));
  return messages;
}

} // namespace taiga::isa
