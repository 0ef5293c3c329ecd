#include "tools/profiler/saved_profile.h"

#include "support/files.h"
#include "support/json.h"

#include <algorithm>
#include <fmt/core.h>
#include <map>

namespace taiga::profiler {
namespace {

namespace fs = std::filesystem;
using Json = CheckedJson<nlohmann::ordered_map>;

constexpr int newest_version = 1;
constexpr std::uintmax_t max_file_bytes = 1 << 30;

std::vector<fs::path> profile_files(const fs::path& path) {
  std::error_code error;
  if (!fs::is_directory(path, error)) return {path};
  if (fs::exists(path / "profile.json", error)) return {path / "profile.json"};
  std::vector<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(path, error))
    if (fs::exists(entry.path() / "profile.json", error))
      files.push_back(entry.path() / "profile.json");
  std::ranges::sort(files);
  return files;
}

/// Adds up the launches of each kernel name. A malformed profile throws the library's exception.
class Totals {
public:
  void add(const Json& json) {
    profile_.board = json.at("chip").at("board");
    profile_.chip.clear();
    for (const auto& [key, value] : json.at("chip").items())
      if (value.is_number()) profile_.chip.emplace_back(key, value.get<double>());
    std::map<std::uint64_t, double> registers;
    for (const Json& kernel : json.at("kernels")) {
      SavedKernel& sum = sums_[kernel.at("name")].kernel;
      sum.launches += kernel.at("launches").get<std::uint64_t>();
      sum.milliseconds += kernel.at("time_ms").get<double>();
      registers[kernel.at("id")] = kernel.at("registers");
    }
    const double cycles_per_millisecond = 1000 * json.at("chip").at("engine_mhz").get<double>();
    for (const Json& launch : json.at("launches"))
      add_launch(launch, registers[launch.at("kernel_id")], cycles_per_millisecond);
  }

  SavedProfile finish() {
    for (auto& [name, sum] : sums_) {
      sum.kernel.name = name;
      for (auto& [counter, value] : sum.kernel.counters)
        value = sum.listed_time > 0 ? value / sum.listed_time : 0;
      profile_.kernels.push_back(std::move(sum.kernel));
    }
    return std::move(profile_);
  }

private:
  struct Sum {
    SavedKernel kernel;
    double listed_time = 0; ///< Of the launches that have a row.
    double slowest = 0;
  };

  static void add_counter(SavedKernel& kernel, const std::string& name, double amount) {
    auto found = std::ranges::find(kernel.counters, name, &std::pair<std::string, double>::first);
    if (found == kernel.counters.end()) found = kernel.counters.emplace(found, name, 0);
    found->second += amount;
  }

  void add_launch(const Json& launch, double registers, double cycles_per_millisecond) {
    Sum& sum = sums_[launch.at("kernel")];
    const double time = launch.at("time_ms");
    sum.listed_time += time;
    add_counter(sum.kernel, "Registers", time * registers);
    for (const auto& [name, value] : launch.at("counters").items())
      add_counter(sum.kernel, name, time * value.get<double>());
    if (time <= sum.slowest || !launch.contains("findings")) return;
    sum.slowest = time;
    sum.kernel.findings.clear();
    for (const Json& finding : launch.at("findings"))
      sum.kernel.findings.push_back(
          {finding.at("kind"), finding.at("place"),
           finding.at("cycles_lost").get<double>() / cycles_per_millisecond});
  }

  SavedProfile profile_;
  std::map<std::string, Sum> sums_;
};

Result<> add_file(Totals& totals, const fs::path& path) {
  std::error_code error;
  const std::uintmax_t bytes = fs::file_size(path, error);
  if (error) return Error{error.message()};
  if (bytes > max_file_bytes) return Error{"it is over 1 GiB, which no profile is"};
  const auto text = read_file(path);
  if (!text) return text.error();
  try {
    const Json json = parse_json<Json>(*text);
    if (!json.is_object() || json.value("format", Json()) != "taiga-profile")
      return Error{"it is not a profile.json of Taiga's"};
    if (json.at("version").get<int>() > newest_version)
      return Error{"it is from a later version of Taiga"};
    totals.add(json);
    return {};
  } catch (const Json::exception& exception) {
    const std::string_view message = exception.what();
    return Error{fmt::format("it is not a whole profile.json: {}",
                             message.substr(message.find(' ') + 1))}; // After the library's code.
  }
}

} // namespace

double SavedProfile::milliseconds() const {
  double sum = 0;
  for (const SavedKernel& kernel : kernels)
    sum += kernel.milliseconds;
  return sum;
}

Result<SavedProfile> read_profile(const fs::path& path) {
  const std::vector<fs::path> files = profile_files(path);
  if (files.empty()) return Error{fmt::format("{} holds no profile.json", path.string())};
  Totals totals;
  for (const fs::path& file : files)
    if (const auto added = add_file(totals, file); !added) return added.error().about(file);
  return totals.finish();
}

} // namespace taiga::profiler
