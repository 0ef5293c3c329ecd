#include "il/fields.h"
#include "il/macros.h"
#include "il/text.h"
#include "il/words.h"
#include "support/text.h"

#include <algorithm>
#include <fmt/core.h>
#include <utility>

namespace taiga::il {
namespace {

constexpr std::size_t max_text_bytes = std::size_t{256} << 20;

class Parser {
public:
  explicit Parser(std::string_view text) : scanner_(text), text_(text) {}

  std::vector<Program> run() {
    std::vector<Program> programs;
    for (;;) {
      const std::string name = scanner_.peek_name();
      if (name == "mdef")
        read_macro();
      else if (name.starts_with("il_"))
        programs.push_back(read_program());
      else if (programs.empty())
        reject_start();
      else if (scanner_.at_end())
        return programs;
      else
        scanner_.skip_line(); // AMD's compiler ignored what follows `end`.
    }
  }

private:
  [[noreturn]] void reject_start() const {
    if (text_.find("\"il_") != std::string_view::npos) scanner_.reject_c_string();
    if (text_.starts_with("\xFF\xFE") || text_.starts_with("\xFE\xFF"))
      scanner_.fail("this file is in UTF-16; save it as UTF-8");
    scanner_.fail("IL starts with a version word: il_cs_2_0 or il_ps_2_0");
  }

  Program read_program() {
    const std::string version = scanner_.word();
    const bool pixel = version.starts_with("il_ps");
    if ((!pixel && !version.starts_with("il_cs")) ||
        version.find_first_not_of("_0123456789", 5) != std::string::npos) {
      if (version.find("\\n") != std::string::npos)
        scanner_.fail(
            "this IL still has the escapes of a C string; replace each \\n with a line end");
      for (const std::string_view stage : {"il_vs", "il_gs", "il_hs", "il_ds"})
        if (version.starts_with(stage))
          scanner_.fail("Taiga does not run the vertex, geometry and tessellation stages; use "
                        "il_cs_2_0 or il_ps_2_0");
      scanner_.fail(fmt::format("'{}' is not a version word that Taiga runs; use il_cs_2_0 or "
                                "il_ps_2_0",
                                version.substr(0, 64)));
    }
    program_ = {.mode = pixel ? Mode::pixel : Mode::compute};
    location_ = {};
    program_.instructions = expand_macros(read_body("end"), macros_);
    return std::move(program_);
  }

  void read_macro() {
    scanner_.skip_name();
    const std::uint32_t number = bracketed_number();
    if (scanner_.peek_name().starts_with('_')) scanner_.word(); // The calls give the counts again.
    macros_[number] = read_body("mend");
  }

  std::uint32_t bracketed_number() {
    scanner_.expect('(');
    const std::uint32_t number = read_number(scanner_);
    scanner_.expect(')');
    return number;
  }

  Body read_body(std::string_view last_word) {
    Body body;
    for (;;) {
      const auto comments = scanner_.take_comments();
      const std::string name = scanner_.peek_name();
      for (const std::string_view comment : comments)
        read_comment(comment);
      if (scanner_.at_end()) reject_end(last_word, comments);
      if (name == last_word) break;
      if (body.instructions.size() + body.calls.size() >= max_statements)
        scanner_.fail(fmt::format("a program has at most {} statements", max_statements));
      if (name == "mcall")
        body.calls.push_back(read_call(body.instructions.size()));
      else
        body.instructions.push_back(read_instruction());
    }
    scanner_.skip_name();
    return body;
  }

  [[noreturn]] void reject_end(std::string_view last_word,
                               const std::vector<std::string_view>& comments) const {
    if (!comments.empty() && to_lower(comments.back()).ends_with(fmt::format(" {}", last_word)))
      scanner_.fail(fmt::format("'{}' is inside a comment: ';' runs to the end of its line, so a "
                                "program on one line can have none",
                                last_word));
    scanner_.fail(fmt::format("the text stops before '{}'", last_word));
  }

  void read_comment(std::string_view comment) {
    if (comment.starts_with("ARGSTART:") || !metadata_.empty()) {
      metadata_ += fmt::format(";{}\n", comment);
      if (!comment.starts_with("ARGEND:")) return;
      auto metadata = parse_metadata(std::exchange(metadata_, {}));
      if (!metadata) scanner_.fail(metadata.error().message);
      // AMD's compiler wrote such a block for plain functions too, after the kernel's.
      if (!program_.metadata) program_.metadata = std::move(*metadata);
      return;
    }
    if (!comment.starts_with("line:") && !comment.starts_with("file:")) return;
    const auto fields = split(comment, ':');
    const auto file = parse_unsigned(fields[1]);
    if (fields[0] == "file" && fields.size() == 3 && file == program_.files.size())
      program_.files.push_back(unescape(fields[2]));
    if (fields[0] != "line" || fields.size() != 4 || !file) return;
    const auto line = parse_unsigned(fields[2]), column = parse_unsigned(fields[3]);
    if (line && column && (*file < program_.files.size() || line == 0U))
      location_ = {*file, *line, *column};
  }

  MacroCall read_call(std::size_t before) {
    MacroCall call{.position = scanner_.position(), .before = before};
    scanner_.skip_name();
    call.macro = bracketed_number();
    const auto read_list = [&](auto read_one) {
      scanner_.accept(',');
      scanner_.expect('(');
      if (scanner_.accept(')')) return;
      do
        read_one();
      while (scanner_.accept(','));
      scanner_.expect(')');
    };
    read_list([&] { call.outputs.push_back(read_destination(scanner_)); });
    read_list([&] { call.inputs.push_back(read_source(scanner_)); });
    return call;
  }

  Instruction read_instruction() {
    const TextPosition start = scanner_.position();
    Instruction instruction{.location = location_, .line = start.line, .column = start.column};
    read_opcode(scanner_, instruction);
    if (instruction.opcode == Opcode::dcl_lds_sharing_mode)
      read_sharing_mode(instruction);
    else if (instruction.opcode == Opcode::dcl_global_flags)
      skip_global_flags();
    else if (instruction.opcode == Opcode::dcl_immed_cb)
      read_immediates(instruction);
    else
      read_operands(instruction, start);
    return instruction;
  }

  void read_sharing_mode(Instruction& instruction) {
    const std::string mode = scanner_.word();
    if (mode == "_wavefrontabs")
      instruction.controls.flags |= Controls::absolute_sharing;
    else if (mode != "_wavefrontrel")
      scanner_.fail("expected _wavefrontRel or _wavefrontAbs");
  }

  /// The specification gives only the tokens: a count of dwords, then the dwords.
  void read_immediates(Instruction& instruction) {
    if (scanner_.peek_name() == "count") {
      scanner_.skip_name();
      scanner_.expect('=');
    }
    for (std::uint32_t left = read_number(scanner_); left > 0; --left) {
      scanner_.accept(',');
      instruction.numbers.push_back(read_number(scanner_));
    }
  }

  /// Each permits something, and none obliges the compiler to anything.
  void skip_global_flags() {
    const std::vector<std::string_view> flags{"refactoringallowed", "forceearlydepthstencil",
                                              "enablerawstructuredbuffers",
                                              "enabledoubleprecisionfloatops"};
    do {
      if (std::ranges::count(flags, scanner_.peek_name()) == 0)
        scanner_.fail("expected refactoringAllowed, forceEarlyDepthStencil, "
                      "enableRawStructuredBuffers or enableDoublePrecisionFloatOps");
      scanner_.skip_name();
    } while (scanner_.accept('|'));
  }

  void read_operands(Instruction& instruction, TextPosition start) {
    const OpcodeInfo& row = info(instruction.opcode);
    const unsigned registers =
        source_count(instruction.opcode, instruction.controls) + (row.has_destination ? 1 : 0);
    const unsigned most = registers + row.max_numbers;
    unsigned count = 0;
    for (; count < most && (count == 0 || scanner_.accept(',')); ++count) {
      if (count == 0 && row.has_destination)
        instruction.destination = read_destination(scanner_);
      else if (count < registers)
        instruction.sources.push_back(read_source(
            scanner_, row.group == Group::lanewise ? &*instruction.destination : nullptr));
      else
        instruction.numbers.push_back(read_number(scanner_));
    }
    // AMD's own macros leave out the offset, which raw LDS ignores.
    if (instruction.opcode == Opcode::lds_load_vec && count == 2) {
      instruction.sources.push_back(instruction.sources[0]);
      ++count;
    }
    if (count < registers + row.min_numbers || scanner_.accept(','))
      throw SyntaxError{start, fmt::format("'{}' takes {} operand{}, with commas between them",
                                           row.name, most, most == 1 ? "" : "s")};
  }

  Scanner scanner_;
  std::string_view text_;
  std::map<std::uint32_t, Body> macros_;
  Program program_;
  SourceLocation location_;
  std::string metadata_;
};

} // namespace

Result<std::vector<Program>> parse(std::string_view text, std::string_view name) {
  if (text.size() > max_text_bytes)
    return Error{
        fmt::format("{}: error: IL text is limited to {} MiB", name, max_text_bytes >> 20)};
  try {
    return Parser(text).run();
  } catch (const SyntaxError& error) {
    return Error{fmt::format("{}:{}:{}: error: {}", name, error.position.line,
                             error.position.column, error.message)};
  }
}

} // namespace taiga::il
