#pragma once

#include "cli/commands.h"
#include "tools/profiler/saved_profile.h"

#include <functional>
#include <span>

// The parts of `taiga sweep`. A point's folder holds all that there is to know of it, so whichever
// process or machine ran it, and whenever, the results are collected in the same way.
namespace taiga::cli {

/// One --vary.
struct Axis {
  std::string key;
  std::vector<std::string> values;
};

struct Point {
  std::vector<std::string> values; ///< For each axis.
  /// Named by a hash of the chip, the command and the settings. Empty if there is no such chip.
  std::filesystem::path folder;
  std::string failure; ///< Empty until it has failed.
  profiler::SavedProfile profile;
};

struct Grid {
  std::vector<Axis> axes;
  std::vector<Point> points; ///< The last axis varies fastest.

  /// "compute_units=10 l1_bytes=8192".
  std::string label(const Point& point) const;
};

/// The axes of --vary, and each point's values.
Result<Grid> parse_grid(const std::vector<std::string>& axes);
/// Also makes each point's folder, with its chip.json.
Result<Grid> make_grid(const SweepOptions& options);

/// Runs the application for one point, unless that has been done, and leaves its status.
Result<> run_point(const std::filesystem::path& folder, const std::vector<std::string>& command);
/// Empty until the point has run; then "ok", or why it failed.
std::string status_of(const std::filesystem::path& folder);
void forget_status(const std::filesystem::path& folder);

/// Both call `ended` once for each point.
using PointEnded = std::function<void(Point&)>;
Result<> run_locally(std::span<Point* const> points, const SweepOptions& options,
                     const PointEnded& ended);
Result<> run_on_slurm(std::span<Point* const> points, const SweepOptions& options,
                      const PointEnded& ended);

std::string results_csv(const Grid& grid);
std::string results_html(const Grid& grid, const std::vector<std::string>& command);

} // namespace taiga::cli
