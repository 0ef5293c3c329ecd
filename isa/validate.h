#pragma once

#include "isa/chip.h"
#include "isa/program.h"

namespace taiga::isa {

/// Checks the encoded kernel against the hardware's slot, read-port, kcache, clause, queue, stack
/// and register rules. Each message names the rule and shows the instruction; none means legal.
std::vector<std::string> validate(const Kernel& kernel, const Chip& chip);

} // namespace taiga::isa
