#pragma once

#include "device/wave.h"

namespace taiga::device {

/// Watches a launch, which then runs in the interpreter and on the calling thread alone.
class Observer {
public:
  /// Called before any step of the plan runs.
  virtual void begin(const Plan& /*plan*/) {}
  /// Called before each step. A wavefront's first step is the plan's first.
  virtual void before(const Wave& wave, const Step& step) = 0;
  /// Asked whenever a wavefront has used up a turn in a loop. Yes fails the launch.
  virtual bool stops_launch() const { return false; }

protected:
  ~Observer() = default;
};

inline const std::uint32_t* row_of(const Wave& wave, Row row) {
  return (is_constant(row) ? wave.constant_rows : wave.rows) +
         std::size_t{row % constant_row} * max_lanes;
}

} // namespace taiga::device
