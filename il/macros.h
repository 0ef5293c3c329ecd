#pragma once

#include "il/scanner.h"

#include <map>

namespace taiga::il {

inline constexpr std::size_t max_statements = 4'000'000;

struct MacroCall {
  std::uint32_t macro = 0;
  std::vector<Destination> outputs;
  std::vector<Source> inputs;
  TextPosition position;
  std::size_t before = 0; ///< The index of the instruction that follows it.
};

/// Statements as written: the main program or one `mdef`.
struct Body {
  std::vector<Instruction> instructions;
  std::vector<MacroCall> calls;
};

/// Replaces each `mcall` with its macro's body, on fresh temporaries and literals.
std::vector<Instruction> expand_macros(Body main, const std::map<std::uint32_t, Body>& macros);

} // namespace taiga::il
