#include "isa/encoding.h"
#include "isa/fields.h"
#include "isa/rules.h"

#include <algorithm>
#include <fmt/format.h>
#include <numeric>

namespace taiga::isa {
namespace {

struct FieldWriter {
  std::uint32_t* words;
  bool& overflow;

  template <class T>
  void operator()(const fields::Name& /*name*/, T member, unsigned word, unsigned low,
                  unsigned width, int bias = 0) {
    const std::int64_t value = static_cast<std::int64_t>(member) - bias;
    const std::int64_t limit = std::int64_t{1} << width;
    const std::int64_t least = std::is_signed_v<T> ? -limit / 2 : 0;
    overflow |= value < least || value >= least + limit;
    words[word] |= std::uint32_t(value & (limit - 1)) << low;
  }
  void put(fields::Field field, std::uint64_t value) {
    (*this)("", value, field.word, field.low, field.width);
  }
};

bool needs_extension(const CfInstruction& cf) {
  return info(cf.op).kind == CfClass::alu &&
         (cf.kcache[2].mode != KcacheMode::none || cf.kcache[3].mode != KcacheMode::none ||
          cf.kcache[0].index_mode != 0 || cf.kcache[1].index_mode != 0);
}

const char* unencodable(const AluInstruction& in) {
  if (info(in.op).encoding == AluEncoding::op2) return nullptr;
  if (std::ranges::any_of(in.sources, &AluSource::absolute) || in.scale != OutputScale::none)
    return "a three-source instruction has no absolute value or output scale";
  if (in.op != AluOp::LDS_IDX_OP)
    return in.write ? nullptr : "a three-source instruction always writes";
  if (std::ranges::any_of(in.sources, &AluSource::negate) || in.write || in.clamp)
    return "an LDS instruction has no modifiers or destination";
  return in.lds_offset < 64 ? nullptr : "an LDS offset has six bits";
}

bool has_clause(const CfInstruction& cf) {
  return info(cf.op).kind == CfClass::alu || info(cf.op).kind == CfClass::fetch;
}

/// Clauses that have an address, in its order; then ALU clauses before fetch clauses, as the manual
/// asks.
std::vector<std::size_t> layout_order(const Code& code) {
  std::vector<std::size_t> order(code.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t index) {
    const CfInstruction& cf = code[index];
    const std::uint32_t address = has_clause(cf) && cf.target != 0 ? cf.target : UINT32_MAX;
    return std::tuple(address, info(cf.op).kind != CfClass::alu, index);
  });
  return order;
}

class Encoder {
public:
  explicit Encoder(const Code& code) : code_(code) {}

  std::optional<EncodingFault> run(Kernel& kernel) {
    for (const CfInstruction& cf : code_) {
      first_slots_.push_back(origins_.size());
      if (needs_extension(cf)) append(cf, 1);
      append(cf, 1);
    }
    first_slots_.push_back(origins_.size());
    for (const std::size_t index : layout_order(code_))
      if (const char* rule = instruction(index)) return EncodingFault{index, origin_, rule};
    kernel.words = std::move(words_);
    kernel.slot_origins = std::move(origins_);
    return {};
  }

private:
  FieldWriter at(std::size_t slot) { return {&words_[slot * 2], overflow_}; }

  FieldWriter append(const Provenance& from, unsigned slots) {
    origins_.insert(origins_.end(), slots, from.origin);
    words_.resize(origins_.size() * 2);
    return at(origins_.size() - slots);
  }

  const char* instruction(std::size_t index) {
    const CfInstruction& cf = code_[index];
    origin_ = cf.origin;
    if (has_clause(cf) && cf.target > origins_.size()) {
      const std::size_t gap = cf.target - origins_.size();
      padding_ += gap;
      if (padding_ > max_padding_slots) return "the addresses of clauses leave too large a gap";
      append(Provenance{}, gap);
    }
    const char* fault = info(cf.op).kind == CfClass::alu ? alu_clause(index) : control_flow(index);
    return fault == nullptr && overflow_ ? "a value does not fit its field" : fault;
  }

  const char* bundle(const Bundle& bundle) {
    std::vector<AluInstruction> decoded = bundle.instructions;
    if (decoded.empty()) return "a bundle is empty";
    if (!derive_units(decoded) || !std::ranges::equal(decoded, bundle.instructions, {},
                                                      &AluInstruction::unit, &AluInstruction::unit))
      return "the hardware would give an instruction to another unit";
    for (const AluInstruction& in : decoded) {
      origin_ = in.origin;
      if (const char* fault = unencodable(in)) return fault;
      FieldWriter io = append(in, 1);
      fields::alu(io, in);
      io.put(fields::alu_last, &in == &decoded.back() ? 1 : 0);
      const bool op3 = info(in.op).encoding == AluEncoding::op3;
      io.put(op3 ? fields::op3_opcode : fields::op2_opcode, info(in.op).code);
      if (in.op != AluOp::LDS_IDX_OP) continue;
      io.put(fields::lds_opcode, info(in.lds_op).code);
      for (unsigned bit = 0; bit < std::size(fields::lds_offset_bits); ++bit)
        io.put(fields::lds_offset_bits[bit], in.lds_offset >> bit & 1);
    }
    if (const unsigned slots = literal_slots(decoded))
      std::copy_n(bundle.literals.begin(), slots * 2, append(decoded.back(), slots).words);
    return nullptr;
  }

  const char* alu_clause(std::size_t index) {
    const CfInstruction& cf = code_[index];
    if (cf.end_of_program) return "an ALU clause cannot end the program";
    const std::size_t start = origins_.size();
    for (const Bundle& each : cf.bundles)
      if (const char* fault = bundle(each)) return fault;
    origin_ = cf.origin;
    const std::size_t slots = origins_.size() - start;
    if (slots == 0 || slots > max_alu_clause_slots) return "an ALU clause has 1 to 128 slots";
    if (needs_extension(cf)) {
      FieldWriter io = at(first_slots_[index]);
      fields::alu_extension(io, cf);
      io.put(fields::clause_opcode, fields::alu_extended_opcode);
    }
    FieldWriter io = at(first_slots_[index + 1] - 1);
    fields::control_flow(io, cf);
    io.put(fields::clause_opcode, info(cf.op).code);
    io.put(fields::clause_address, start);
    io.put(fields::clause_count, slots - 1);
    return nullptr;
  }

  std::size_t fetch_clause(const CfInstruction& cf) {
    if (origins_.size() % 2 != 0) append(Provenance{}, 1);
    const std::size_t start = origins_.size();
    for (const FetchInstruction& in : cf.fetches) {
      FieldWriter io = append(in, 2);
      fields::fetch(io, in);
      const bool memory = info(in.op).kind == FetchClass::memory;
      if (in.op == FetchOp::MEM_GDS) io.put(fields::gds_opcode, info(in.gds_op).code);
      if (memory) io.put(fields::fetch_opcode, fields::memory_fetch_opcode);
      io.put(memory ? fields::memory_opcode : fields::fetch_opcode, info(in.op).code);
    }
    return start;
  }

  const char* control_flow(std::size_t index) {
    const CfInstruction& cf = code_[index];
    const CfClass kind = info(cf.op).kind;
    std::size_t address = cf.target;
    if (kind == CfClass::fetch) {
      if (cf.fetches.empty() || cf.fetches.size() > max_fetch_clause_length)
        return "a fetch clause has 1 to 16 instructions";
      address = fetch_clause(cf);
    } else if (info(cf.op).has_target) {
      if (cf.target > code_.size()) return "its target is outside the program";
      address = first_slots_[cf.target];
    }
    FieldWriter io = at(first_slots_[index]);
    fields::control_flow(io, cf);
    io.put(fields::cf_opcode, info(cf.op).code);
    if (kind == CfClass::fetch) io.put(fields::cf_count, cf.fetches.size() - 1);
    if (kind == CfClass::fetch || (kind == CfClass::flow && fields::has_address(cf)))
      io.put(fields::cf_address, address);
    if (kind == CfClass::rat) io.put(fields::rat_opcode, info(cf.output.rat_op).code);
    return nullptr;
  }

  const Code& code_;
  std::vector<std::size_t> first_slots_;
  std::vector<std::uint32_t> words_;
  std::vector<std::uint32_t> origins_;
  std::size_t padding_ = 0;
  std::uint32_t origin_ = 0; ///< Of what is being encoded.
  bool overflow_ = false;
};

} // namespace

std::optional<EncodingFault> try_encode(const Code& code, Kernel& kernel) {
  return Encoder(code).run(kernel);
}

Result<> encode(const Code& code, Kernel& kernel) {
  const auto fault = try_encode(code, kernel);
  if (!fault) return {};
  return Error{fmt::format("cannot encode instruction {} ({}): {}", fault->instruction,
                           info(code[fault->instruction].op).name, fault->rule)};
}

} // namespace taiga::isa
