#include "isa/assembler/directives.h"
#include "isa/assembler/kernel_reader.h"
#include "isa/assembler/mnemonics.h"
#include "isa/assembler/named_fields.h"
#include "isa/assembly.h"
#include "isa/disassemble.h"
#include "isa/encoding.h"
#include "isa/rules.h"
#include "isa/spelling.h"
#include "support/text.h"

#include <algorithm>
#include <bit>
#include <fmt/format.h>
#include <utility>

// A line is the disassembler's, which leaves out fields that rarely matter. It is read back, and
// each field that comes out differently is added by name.
namespace taiga::isa {
namespace {

using namespace assembler;

/// Also corrects `read`, so that a field which instructions share is named once.
std::string differences(const NamedFields& wanted, const NamedFields& read) {
  std::string text;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (wanted[i].value == read[i].value) continue;
    const bool is_set_flag = wanted[i].most == 1 && wanted[i].value == 1;
    text += is_set_flag ? " " + wanted[i].name
                        : fmt::format(" {}({})", wanted[i].name, wanted[i].value);
    read[i].set(wanted[i].value);
  }
  return text;
}

std::vector<std::string> bundle_lines(Bundle& bundle) {
  std::vector<std::string> lines;
  BundleReader reader;
  for (const AluInstruction& in : bundle.instructions) {
    std::string text = describe(in, bundle);
    const std::size_t no_destination = text.find("____");
    if (in.unit == trans_unit && no_destination != std::string::npos &&
        (in.channel != 0 || info(in.op).units != AluUnits::trans))
      text.insert(no_destination + 4, {'.', spelling::channels[in.channel]});
    Line line(text, 0);
    reader.read(line);
    lines.push_back(std::move(text));
  }
  for (std::size_t i = 0; i < lines.size(); ++i)
    lines[i] += differences(named_fields(bundle.instructions[i], bundle),
                            named_fields(reader.bundle().instructions[i], reader.bundle()));
  // Swizzles that do not fit would be replaced, if none were named.
  const bool are_unnamed = std::ranges::none_of(bundle.instructions, &AluInstruction::bank_swizzle);
  if (are_unnamed && !bank_swizzles_fit(bundle.instructions)) lines[0] += " BANK_SWIZZLE(0)";
  return lines;
}

std::string fetch_line(FetchInstruction& in) {
  const std::string text = describe(in);
  Line line(text, 0);
  FetchInstruction read = read_fetch(line, fetch_mnemonics().at(line.word()));
  return text + differences(named_fields(in), named_fields(read));
}

std::string control_flow_line(CfInstruction& cf, bool with_extent) {
  const std::string text = describe(cf, with_extent);
  Line line(text, 0);
  CfInstruction read = read_control_flow(line, control_flow_mnemonics().at(line.word()));
  read.end_of_program = cf.end_of_program;
  return text + differences(named_fields(cf), named_fields(read));
}

std::string code_text(Code code, bool with_extents) {
  std::string text;
  const auto out = std::back_inserter(text);
  unsigned label = 0, number = 0;
  for (CfInstruction& cf : code) {
    fmt::format_to(out, "{:02} {}\n", label++, control_flow_line(cf, with_extents));
    for (Bundle& bundle : cf.bundles) {
      std::string start = std::to_string(number++);
      for (const std::string& line : bundle_lines(bundle))
        fmt::format_to(out, "{:>7}  {}\n", std::exchange(start, ""), line);
    }
    for (FetchInstruction& in : cf.fetches)
      fmt::format_to(out, "{:>7}  {}\n", number++, fetch_line(in));
    if (cf.end_of_program) text += "END_OF_PROGRAM\n";
  }
  return text;
}

Kernel read_back(std::string_view code) {
  KernelReader reader({}, 0);
  for (const std::string_view text : split(code, '\n')) {
    Line line(text, 0);
    if (line.accept(".data"))
      reader.read_directive(line, "data");
    else if (!line.at_end())
      reader.read_instruction(line);
  }
  return reader.finish(4);
}

/// What lies between and after the clauses: LLVM's constant tables, and padding.
Result<std::string> data_text(const std::vector<std::uint32_t>& wanted,
                              const std::vector<std::uint32_t>& code) {
  constexpr std::size_t words_per_line = 8;
  if (code.size() > wanted.size()) return Error{"its clauses overlap"};
  const auto differs = [&](std::size_t i) { return i >= code.size() || code[i] != wanted[i]; };
  std::string text;
  for (std::size_t i = 0; i < wanted.size();) {
    std::size_t end = i;
    while (end < std::min(wanted.size(), i + words_per_line) && differs(end))
      ++end;
    if (end > i)
      text += fmt::format(".data {}, {:#010x}\n", i,
                          fmt::join(wanted.data() + i, wanted.data() + end, ", "));
    i = std::max(end, i + 1);
  }
  return text;
}

std::string quoted_lines(std::string_view directive, std::string_view text) {
  if (text.empty()) return "";
  if (text.ends_with('\n')) text.remove_suffix(1);
  std::string lines;
  for (const std::string_view line : split(text, '\n'))
    lines += fmt::format(".{} {}\n", directive, quote(line));
  return lines;
}

std::string constants_text(const Kernel& kernel, const Code& code) {
  std::string text;
  for (unsigned number = 0; number < kernel.loop_constants.size(); ++number) {
    const std::uint32_t bits = kernel.loop_constants[number];
    if (bits == 0 && number + 1 != kernel.loop_constants.size()) continue;
    const auto loop = std::bit_cast<LoopConstant>(bits);
    const bool is_table = std::ranges::any_of(code, [&](const CfInstruction& cf) {
      return cf.op == CfOp::JUMPTABLE && cf.constant == number;
    });
    text += is_table
                ? fmt::format(".jump_table {}, {}\n", number,
                              fmt::join(std::bit_cast<std::array<std::uint8_t, 4>>(bits), ", "))
                : fmt::format(".loop_constant {}, {}, {}, {}\n", number, +loop.trips,
                              +loop.first_index, +loop.step);
  }
  for (unsigned sampler = 0; sampler < kernel.comparisons.size(); ++sampler)
    text += fmt::format(".compare s{}, {}\n", sampler,
                        comparison_names[unsigned(kernel.comparisons[sampler]) % 8]);
  return text;
}

/// Leaves out what the assembler would assume, so that an edit can take more registers.
std::string heading_text(const Kernel& kernel, const Code& code, std::uint32_t registers_in_code) {
  const Kernel usual{.registers = registers_in_code};
  std::string text = fmt::format("\n.kernel {}\n", quote(kernel.name));
  if (kernel.abi != usual.abi) text += fmt::format(".abi {}\n", abi_names[unsigned(kernel.abi)]);
  for (const NumberDirective& number : number_directives)
    if (kernel.*number.member != usual.*number.member || number.member == &Kernel::stack_size)
      text += fmt::format(".{} {}\n", number.name, kernel.*number.member);
  for (const auto& [name, member] : flag_directives)
    if (kernel.*member != usual.*member) text += fmt::format(".{} {:d}\n", name, kernel.*member);
  return text + constants_text(kernel, code) + quoted_lines("metadata", kernel.metadata) + "\n";
}

Result<std::string> kernel_text(const Kernel& kernel) {
  const Result<Code> code = decode(kernel);
  if (!code) return code.error();
  // Addresses stand in the way of editing, so they are given only for another compiler's layout.
  Kernel relaid;
  const bool has_own_layout = !encode(*code, relaid) || relaid.words != kernel.words;
  try {
    std::string text = code_text(*code, has_own_layout);
    const Kernel plain = read_back(text);
    const auto data = data_text(kernel.words, plain.words);
    if (!data) return data.error();
    // Reading the data back refuses any that lies in an instruction, such as a reserved bit.
    if (!data->empty()) read_back(text + *data);
    return heading_text(kernel, *code, plain.registers) + text + *data;
  } catch (const SyntaxError& error) {
    return Error{error.message};
  }
}

} // namespace

Result<std::string> print_assembly(const Program& program) {
  std::string text = fmt::format(".version {}\n.chip {}\n{}", format_version, quote(program.chip),
                                 quoted_lines("il", program.il));
  for (const Kernel& kernel : program.kernels) {
    const auto listing = kernel_text(kernel);
    if (!listing)
      return listing.error().about(
          fmt::format("kernel '{}' has no listing that assembles", kernel.name));
    text += *listing;
  }
  return text;
}

} // namespace taiga::isa
