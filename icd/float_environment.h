#pragma once

#include <cfenv>

namespace taiga::icd {

/// Gives the default rounding and no traps, then restores the application's modes and flags.
class DefaultFloatEnvironment {
public:
  DefaultFloatEnvironment() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatEnvironment() { std::fesetenv(&saved_); }

private:
  std::fenv_t saved_{};
};

} // namespace taiga::icd
