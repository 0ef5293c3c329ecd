#pragma once

#include "support/result.h"

#include <string_view>

namespace taiga::compiler {

struct ProcessOutput {
  std::string output;
  std::string errors;
  int signal = 0; ///< What killed it; 0 also when the application collected the status first.
};

/// Runs a program to its end, with no environment and no descriptors but the standard three.
/// Those are files in memory, not pipes, so that an early death raises no SIGPIPE here.
Result<ProcessOutput> run_process(const std::string& path, std::string_view input);

} // namespace taiga::compiler
