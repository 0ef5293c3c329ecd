#include "isa/assembler/kernel_reader.h"

#include "isa/assembler/directives.h"
#include "isa/assembler/mnemonics.h"
#include "isa/encoding.h"
#include "isa/rules.h"
#include "support/text.h"

#include <algorithm>
#include <bit>
#include <fmt/format.h>
#include <set>

namespace taiga::isa::assembler {
namespace {

/// The origin of the `.kernel` line.
constexpr std::uint32_t heading = 1;

bool starts_with_unit(Line line) { return line.word().size() == 1 && line.accept(":"); }

/// One more than the highest register that the code names, clause temporaries apart.
unsigned count_registers(const Code& code) {
  unsigned count = 2; // The dispatcher writes R0 and R1.
  const auto note = [&](unsigned first, unsigned burst = 1) {
    if (first < first_clause_temporary) count = std::max(count, first + burst);
  };
  for (const CfInstruction& cf : code) {
    note(cf.output.gpr, cf.output.burst);
    note(cf.output.index_gpr);
    for (const FetchInstruction& in : cf.fetches) {
      note(in.gpr, in.burst);
      note(in.source_gpr);
    }
    for (const Bundle& bundle : cf.bundles)
      for (const AluInstruction& in : bundle.instructions) {
        if (in.write) note(in.gpr);
        for (unsigned i = 0; i < in.source_count(); ++i)
          note(in.sources[i].sel);
      }
  }
  return count;
}

template <class T> T& grown_to(std::vector<T>& list, std::size_t index) {
  list.resize(std::max(list.size(), index + 1));
  return list[index];
}

std::int64_t next_integer(Line& line, std::string_view what, std::int64_t least,
                          std::int64_t most) {
  line.expect(",");
  return line.integer(what, least, most);
}

std::uint32_t read_loop_constant(Line& line) {
  LoopConstant loop{};
  loop.trips = next_integer(line, "the count of trips", 0, 4095);
  loop.first_index = next_integer(line, "the first index", 0, 4095);
  loop.step = static_cast<std::int32_t>(next_integer(line, "the step", -128, 127));
  return std::bit_cast<std::uint32_t>(loop);
}

std::uint32_t read_jump_table(Line& line) {
  std::uint32_t entries = 0;
  for (unsigned byte = 0; byte < 4; ++byte)
    entries |= next_integer(line, "an entry of the table", 0, 255) << 8 * byte;
  return entries;
}

void read_comparison(Line& line, Kernel& kernel) {
  line.expect("s");
  const auto sampler = line.integer("a sampler", 0, Kernel::max_samplers - 1);
  line.expect(",");
  const auto* name = std::ranges::find(comparison_names, to_lower(line.word()));
  if (name == std::end(comparison_names))
    line.fail(fmt::format("the comparisons are {}", fmt::join(comparison_names, ", ")));
  grown_to(kernel.comparisons, sampler) = static_cast<Comparison>(name - comparison_names);
}

} // namespace

KernelReader::KernelReader(Kernel start, std::uint32_t line) : kernel_(std::move(start)) {
  kernel_.origins.push_back({.line = line, .column = 1});
}

void KernelReader::fail(std::uint32_t origin, std::string message) const {
  throw SyntaxError{kernel_.origins[origin].line, kernel_.origins[origin].column,
                    std::move(message)};
}

std::vector<std::string_view> KernelReader::directives() {
  std::vector<std::string_view> names{"abi",           "metadata",   "data",
                                      "loop_constant", "jump_table", "compare"};
  for (const NumberDirective& directive : number_directives)
    names.push_back(directive.name);
  for (const FlagDirective& directive : flag_directives)
    names.push_back(directive.name);
  return names;
}

void KernelReader::read_directive(Line& line, std::string_view name) {
  const auto* number = std::ranges::find(number_directives, name, &NumberDirective::name);
  const auto* flag = std::ranges::find(flag_directives, name, &FlagDirective::name);
  if (number != std::end(number_directives)) {
    set_number(number->member, line.integer(name, 0, number->most));
  } else if (flag != std::end(flag_directives)) {
    kernel_.*flag->member = line.integer(name, 0, 1) != 0;
  } else if (name == "abi") {
    const auto* abi = std::ranges::find(abi_names, to_lower(line.word()));
    if (abi == std::end(abi_names))
      line.fail(fmt::format("the ABIs are {}", fmt::join(abi_names, ", ")));
    kernel_.abi = static_cast<Abi>(abi - abi_names);
  } else if (name == "loop_constant" || name == "jump_table") {
    const auto number = line.integer("CF_CONST", 0, Kernel::max_loop_constants - 1);
    grown_to(kernel_.loop_constants, number) =
        name == "jump_table" ? read_jump_table(line) : read_loop_constant(line);
  } else if (name == "compare") {
    read_comparison(line, kernel_);
  } else if (name == "metadata") {
    kernel_.metadata += line.quoted() + "\n";
  } else {
    Data data{{.line = line.number(), .column = line.column()},
              std::size_t(line.integer("the place", 0, INT32_MAX))};
    while (line.accept(","))
      data.words.push_back(line.constant().bits);
    data_.push_back(std::move(data));
  }
}

void KernelReader::set_number(std::uint32_t Kernel::* member, std::uint32_t value) {
  kernel_.*member = value;
  has_registers_ |= member == &Kernel::registers;
  has_stack_size_ |= member == &Kernel::stack_size;
}

/// One of the lines with which the disassembler ends a kernel.
bool KernelReader::read_summary(Line& line) {
  for (const NumberDirective& number : number_directives) {
    if (number.summary.empty() || !line.accept(number.summary)) continue;
    line.expect("=");
    const std::int64_t count = line.integer(number.summary, 0, number.most / number.summary_unit);
    set_number(number.member, count * number.summary_unit);
    return true;
  }
  if (!line.accept("CodeLen")) return false;
  line.expect("=");
  line.integer("CodeLen", 0, UINT32_MAX); // It follows from the code.
  return true;
}

void KernelReader::read_instruction(Line& line) {
  if (read_summary(line)) return;
  std::optional<std::uint32_t> label;
  if (line.peek() >= '0' && line.peek() <= '9') label = line.integer("a label", 0, (1 << 24) - 1);
  const auto origin = static_cast<std::uint32_t>(kernel_.origins.size());
  kernel_.origins.push_back({.line = line.number(), .column = line.column()});
  if (starts_with_unit(line)) return read_alu(line, label.has_value(), origin);

  finish_bundle();
  const std::string word = line.word();
  if (word == "END_OF_PROGRAM") {
    if (code_.empty() || info(code_.back().op).kind == CfClass::alu)
      code_.push_back({{.origin = origin}, CfOp::NOP}); // An ALU clause has no bit for it.
    code_.back().end_of_program = true;
  } else if (const auto fetch = fetch_mnemonics().find(word); fetch != fetch_mnemonics().end()) {
    if (code_.empty() || info(code_.back().op).kind != CfClass::fetch)
      line.fail("a fetch belongs in a TEX, VTX or GDS clause");
    if ((fetch->second.op == FetchOp::MEM_GDS) != (code_.back().op == CfOp::GDS))
      line.fail("GDS operations, and nothing else, belong in a GDS clause");
    code_.back().fetches.emplace_back(read_fetch(line, fetch->second)).origin = origin;
  } else if (const auto cf = control_flow_mnemonics().find(word);
             cf != control_flow_mnemonics().end()) {
    if (label && !labels_.try_emplace(*label, code_.size()).second)
      fail(origin, fmt::format("another instruction has the label {}", *label));
    code_.emplace_back(read_control_flow(line, cf->second)).origin = origin;
  } else {
    if (word.empty()) line.fail_expecting("an instruction");
    line.fail(explain_unknown(word, false));
  }
}

void KernelReader::read_alu(Line& line, bool starts_bundle, std::uint32_t origin) {
  if (code_.empty() || info(code_.back().op).kind != CfClass::alu)
    fail(origin, "an ALU instruction belongs in an ALU clause");
  if (starts_bundle) finish_bundle();
  if (!bundle_) bundle_.emplace();
  bundle_->read(line).origin = origin;
}

void KernelReader::finish_bundle() {
  if (bundle_) code_.back().bundles.push_back(bundle_->finish());
  bundle_.reset();
}

void KernelReader::resolve_targets() {
  // A POP may aim just past the last instruction.
  if (!labels_.empty() && labels_.rbegin()->second + 1 == code_.size())
    labels_.emplace(labels_.rbegin()->first + 1, code_.size());
  for (CfInstruction& cf : code_) {
    if (!info(cf.op).has_target) continue;
    const auto found = labels_.find(cf.target);
    if (found == labels_.end())
      fail(cf.origin, fmt::format("no instruction has the label {}", cf.target));
    cf.target = found->second;
  }
}

void KernelReader::place_data(const Code& laid_out) {
  // The fourth word of a fetch is no part of it, and AMD's compiler left stray values there.
  std::set<std::size_t> unused;
  for (const CfInstruction& cf : laid_out)
    for (const FetchInstruction& fetch : cf.fetches)
      unused.insert(std::size_t{2} * fetch.slot + 3);

  std::size_t padding = 0;
  for (const auto& [place, first, words] : data_) {
    padding += first - std::min(first, kernel_.words.size());
    if (padding > std::size_t{2} * max_padding_slots)
      throw SyntaxError{
          place.line, place.column,
          fmt::format("data may leave gaps of {} words in all", 2 * max_padding_slots)};
    kernel_.words.resize(std::max(kernel_.words.size(), first + words.size()));
    for (std::size_t i = 0; i < words.size(); ++i) {
      const std::size_t slot = (first + i) / 2;
      const bool is_taken = slot < kernel_.slot_origins.size() && kernel_.slot_origins[slot] != 0;
      if (is_taken && !unused.contains(first + i))
        throw SyntaxError{place.line, place.column, fmt::format("word {} holds code", first + i)};
      kernel_.words[first + i] = words[i];
    }
  }
}

Kernel KernelReader::finish(unsigned stack_subentries) {
  finish_bundle();
  if (std::ranges::none_of(code_, &CfInstruction::end_of_program))
    fail(heading, "this kernel has no END_OF_PROGRAM");
  resolve_targets();
  if (!has_registers_) kernel_.registers = count_registers(code_);
  if (!has_stack_size_) kernel_.stack_size = stack_size(code_, stack_subentries);
  if (const auto fault = try_encode(code_, kernel_)) fail(fault->origin, std::string(fault->rule));
  const Result<Code> decoded = decode(kernel_);
  if (!decoded) fail(heading, decoded.error().message);
  if (decoded->size() < code_.size())
    fail(code_[decoded->size()].origin, "this comes after END_OF_PROGRAM, and nothing leads here");
  place_data(*decoded);
  return std::move(kernel_);
}

} // namespace taiga::isa::assembler
