#pragma once

#include "support/settings.h"

#include <functional>

namespace taiga::compiler {

/// For the helper process alone. Runs the work within the limits on time, memory and stack. If it
/// passes one or crashes, the process ends with a message on standard error that names the cause.
void run_guarded(const Settings& settings, const std::function<void()>& work);

} // namespace taiga::compiler
