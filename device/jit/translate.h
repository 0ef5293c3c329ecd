#pragma once

#include "device/jit/ir.h"

namespace taiga::device::jit {

/// Fills the function with a WaveFunction that does what the interpreter does with the plan.
/// Returns the lanes in a slice.
unsigned translate(const Plan& plan, Ir& ir);

} // namespace taiga::device::jit
