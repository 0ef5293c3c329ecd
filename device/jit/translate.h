#pragma once

#include "device/jit/ir.h"

namespace taiga::device::jit {

/// Fills the function with a WaveFunction that does what the interpreter does with the plan.
void translate(const Plan& plan, Ir& ir);

} // namespace taiga::device::jit
