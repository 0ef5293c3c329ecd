#pragma once

#include "il/program.h"

namespace taiga::il {

/// Reads all the programs in the text. A message starts `name:line:column: error:`.
Result<std::vector<Program>> parse(std::string_view text, std::string_view name);

std::string print(const Program& program);
std::string print(const Instruction& instruction);

} // namespace taiga::il
