#include "cli/sweep/sweep.h"
#include "isa/chip_file.h"
#include "isa/chip_parameters.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/serialise.h"
#include "support/settings.h"
#include "support/text.h"

#include <algorithm>
#include <cstdlib>
#include <fmt/format.h>

namespace taiga::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_points = 100000;
constexpr std::uint32_t folder_version = 1;

Result<Axis> parse_axis(std::string_view text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos) return Error{fmt::format("{:?} is not KEY=A,B,...", text)};
  Axis axis{std::string(trim(text.substr(0, equals)))};
  if (axis.key != "chip") TAIGA_TRY(isa::find_chip_parameter(axis.key));
  for (const std::string_view item : split(text.substr(equals + 1), ',')) {
    const std::string value(trim(item));
    if (value.empty()) continue;
    if (std::ranges::count(axis.values, value) != 0)
      return Error{fmt::format("{} has the value {:?} twice", axis.key, value)};
    axis.values.push_back(value);
  }
  if (axis.values.empty()) return Error{fmt::format("{} has no values", axis.key)};
  return axis;
}

Result<> add_axis(Grid& grid, std::string_view text) {
  const auto axis = parse_axis(text);
  if (!axis) return axis.error();
  if (std::ranges::count(grid.axes, axis->key, &Axis::key) != 0)
    return Error{fmt::format("{} is varied twice", axis->key)};
  if (grid.points.size() * axis->values.size() > max_points)
    return Error{fmt::format("a sweep has at most {} points", max_points)};
  std::vector<Point> points;
  for (const Point& point : grid.points)
    for (const std::string& value : axis->values)
      points.emplace_back(point).values.push_back(value);
  grid.points = std::move(points);
  grid.axes.push_back(*axis);
  return {};
}

Result<isa::Chip> chip_at(const Grid& grid, const Point& point, Settings settings) {
  for (std::size_t index = 0; index < grid.axes.size(); ++index) {
    const std::string &key = grid.axes[index].key, &value = point.values[index];
    if (key == "chip")
      settings.chip = value;
    else
      settings.chip_changes.push_back(fmt::format("{}={}", key, value));
  }
  const auto chip = isa::find_chip(settings.chip);
  return chip ? isa::change_chip(*chip, settings.chip_changes) : chip;
}

/// All that decides a point's result, apart from its chip and the application's own files.
std::string circumstances(const SweepOptions& options) {
  std::error_code error;
  std::string text = serialise(folder_version, options.command, fs::current_path(error).native());
  constexpr std::string_view immaterial[] = {"chip", "set", "threads", "engine", "cache-dir"};
  for (const SettingInfo& info : all_settings()) {
    const char* value = std::getenv(info.variable().c_str());
    if (value != nullptr && std::ranges::count(immaterial, info.option) == 0)
      text += serialise(info.option, std::string_view(value));
  }
  return text;
}

} // namespace

std::string Grid::label(const Point& point) const {
  std::vector<std::string> words;
  words.reserve(axes.size());
  for (std::size_t index = 0; index < axes.size(); ++index)
    words.push_back(axes[index].key + "=" + point.values[index]);
  return fmt::to_string(fmt::join(words, " "));
}

Result<Grid> parse_grid(const std::vector<std::string>& axes) {
  Grid grid{.points{Point{}}};
  for (const std::string& text : axes)
    if (const auto added = add_axis(grid, text); !added) return added.error().about("--vary");
  return grid;
}

Result<Grid> make_grid(const SweepOptions& options) {
  auto grid = parse_grid(options.axes);
  if (!grid) return grid;
  const auto settings = settings_from_environment();
  if (!settings) return settings.error();

  const auto points = make_folder(options.folder + "/points");
  if (!points) return points.error();
  const std::string common = circumstances(options);
  for (Point& point : grid->points) {
    const auto chip = chip_at(*grid, point, *settings);
    if (!chip) {
      point.failure = chip.error().message;
      continue;
    }
    const std::string file = isa::write_chip_file(*chip, false);
    point.folder = fs::path(*points) / fmt::format("{:016x}", hash_bytes(common + file));
    TAIGA_TRY(make_folder(point.folder));
    // Jobs of an earlier sweep may be reading it.
    if (const auto old = read_file(point.folder / "chip.json"); !old || *old != file)
      TAIGA_TRY(write_file(point.folder / "chip.json", file));
  }
  return grid;
}

} // namespace taiga::cli
