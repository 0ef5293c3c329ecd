#pragma once

#include "il/program.h"

namespace taiga::il {

struct TextPosition {
  std::uint32_t line = 1;
  std::uint32_t column = 1;
};

/// Unwinds the parser; parse() turns it into an Error.
struct SyntaxError {
  TextPosition position;
  std::string message;
};

/// Splits IL text into words. Line ends are blanks, since pasted programs lose them.
class Scanner {
public:
  explicit Scanner(std::string_view text);

  /// Where the next word starts.
  TextPosition position();
  bool at_end();
  /// Takes the punctuation mark if it comes next.
  bool accept(char mark);
  void expect(char mark);

  /// An opcode, an operand or a number, in lower case and without the blanks that its brackets
  /// hold. Empty at punctuation.
  std::string word(std::size_t longest = std::string::npos);
  /// Only letters, digits and underscores, in lower case; not consumed.
  std::string peek_name();
  void skip_name();
  void skip_line();

  /// The `;` comments passed since the last call, without their semicolons.
  std::vector<std::string_view> take_comments();

  /// Fails at the start of the word last read or looked at.
  [[noreturn]] void fail(std::string message) const;
  [[noreturn]] void reject_c_string() const;

private:
  void skip_blanks();
  void advance(std::size_t bytes);

  std::string_view rest_;
  TextPosition here_;
  TextPosition word_start_;
  std::vector<std::string_view> comments_;
};

} // namespace taiga::il
