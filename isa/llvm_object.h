#pragma once

#include "isa/program.h"

namespace taiga::isa {

/// Reads an object file of LLVM's r600 target. Each kernel's words are its own code followed by
/// the file's constant tables, with the references to those relocated.
Result<Program> load_llvm_object(std::string_view bytes);

} // namespace taiga::isa
