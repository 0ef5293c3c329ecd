#include "profiler/analysis.h"
#include "profiler/reports.h"

#include <cmath>
#include <nlohmann/json.hpp>

namespace taiga::profiler {
namespace {

using Json = nlohmann::ordered_json;

constexpr int format_version = 1;

std::string dump(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

/// Adds an array to an object's text a line at a time, so that it is never in memory as a tree.
class StreamedArray {
public:
  StreamedArray(const Json& object, const char* key) : text_(dump(object)) {
    text_.back() = ',';
    text_ += dump(key) + ":[";
  }
  void add(const Json& element) { text_ += (text_.ends_with('[') ? "\n" : ",\n") + dump(element); }
  std::string finish() { return std::move(text_) + "\n]}\n"; }

private:
  std::string text_;
};

Json with_cycles(Json object, const Busy& busy, double cycles) {
  object["cycles"] = cycles;
  object["alu_cycles"] = busy.alu;
  object["lds_conflict_cycles"] = busy.lds;
  object["fetch_cycles"] = busy.fetch;
  object["memory_cycles"] = busy.memory;
  return object;
}

Json counters_json(const isa::Chip& chip, const LaunchRecord& launch) {
  Json json;
  for (const auto& [name, value] : counters(chip, launch))
    json[name] = value;
  return json;
}

Json totals_json(const LaunchRecord& launch) {
  constexpr std::pair<const char*, std::uint64_t Cost::*> totals[] = {
      {"bundles", &Cost::bundles},
      {"operations", &Cost::operations},
      {"float_operations", &Cost::float_operations},
      {"fetches", &Cost::fetches},
      {"writes", &Cost::writes},
      {"useful_bytes", &Cost::useful_bytes},
      {"bytes_read", &Cost::bytes_read},
      {"bytes_written", &Cost::bytes_written},
      {"uncoalesced_requests", &Cost::uncoalesced_requests},
      {"channel_conflict_lines", &Cost::channel_conflict_lines},
      {"lds_conflict_cycles", &Cost::lds_conflict_cycles}};
  Json json;
  for (const auto& [name, member] : totals)
    json[name] = std::llround(launch.total.*member * launch.profile.scale);
  return json;
}

void add_details(Json& json, const Analysis& analysis) {
  Json source_lines = Json::array(), il_lines = Json::array();
  for (const auto& [place, cost] : analysis.source_lines)
    source_lines.push_back(
        with_cycles({{"file", place.second == 0 ? "" : analysis.kernel.files[place.first]},
                     {"line", place.second}},
                    cost.busy, cost.cycles));
  for (const auto& [line, cost] : analysis.il_lines)
    il_lines.push_back(with_cycles({{"line", line}}, cost.busy, cost.cycles));
  json["source_lines"] = std::move(source_lines);
  json["il_lines"] = std::move(il_lines);
}

Json launch_json(const isa::Chip& chip, const LaunchRecord& launch) {
  const Profile& profile = launch.profile;
  const auto& occupancy = profile.occupancy;
  const Busy all = busy(chip, profile, launch.total);
  return {{"launch", launch.number},
          {"kernel", launch.kernel->kernel.name},
          {"kernel_id", launch.kernel->number},
          {"global_size", global_size(profile)},
          {"group_size", profile.group_size},
          {"lds_bytes", profile.lds_bytes},
          {"start_ms", profile.start_nanoseconds / 1e6},
          {"time_ms", milliseconds(chip, profile.cycles)},
          {"cycles", profile.cycles},
          {"sampled", profile.scale != 1},
          {"modelled_fraction", 1 / profile.scale},
          {"occupancy",
           {{"wavefronts_per_group", occupancy.wavefronts_per_group},
            {"groups_per_unit", occupancy.groups_per_unit},
            {"groups_per_chip", occupancy.groups_per_chip},
            {"limiter", limiter_name(occupancy.limiter)}}},
          {"busy_cycles",
           {{"alu", all.alu}, {"lds", all.lds}, {"fetch", all.fetch}, {"memory", all.memory}}},
          {"counters", counters_json(chip, launch)},
          {"totals", totals_json(launch)}};
}

Json header_json(const Recording& recording) {
  const isa::Chip& chip = recording.chip;
  Json kernels = Json::array();
  for (const KernelRecord* record : recording.kernels)
    kernels.push_back({{"id", record->number},
                       {"name", record->kernel.name},
                       {"registers", record->kernel.registers},
                       {"scratch_registers", record->kernel.scratch_elements},
                       {"launches", record->launches},
                       {"time_ms", milliseconds(chip, record->cycles)},
                       {"slowest_launch", record->slowest->number}});
  return {{"format", "taiga-profile"},
          {"version", format_version},
          {"chip",
           {{"name", chip.name},
            {"board", chip.board},
            {"compute_units", chip.compute_units},
            {"wavefront_size", chip.wavefront_size},
            {"engine_mhz", chip.engine_mhz},
            {"memory_channels", chip.memory_channels},
            {"lds_banks", chip.lds_banks},
            {"lds_bytes", chip.lds_bytes},
            {"max_wavefronts", chip.max_wavefronts},
            {"peak_gflops", peak_gigaflops(chip)},
            {"peak_gb_per_s", peak_gigabytes_per_second(chip)}}},
          {"launches_seen", recording.launches_seen},
          {"launches_omitted", recording.launches_omitted},
          {"kernels", kernels}};
}

} // namespace

std::string json_report(const Recording& recording) {
  StreamedArray launches(header_json(recording), "launches");
  for (const LaunchRecord& launch : recording.launches) {
    Json json = launch_json(recording.chip, launch);
    if (launch.is_detailed()) add_details(json, Analysis(recording.chip, launch));
    launches.add(json);
  }
  return launches.finish();
}

} // namespace taiga::profiler
