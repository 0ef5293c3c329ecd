#include "isa/chip_file.h"

#include "isa/chip_parameters.h"
#include "support/files.h"
#include "support/text.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <set>

namespace taiga::isa {
namespace {

using Json = nlohmann::json;

constexpr int format_version = 2;
constexpr std::uintmax_t max_file_bytes = 65536;
constexpr std::size_t max_board_length = 64;

Result<Json> parse(const std::string& text) {
  if (text.find('\0') != std::string::npos)
    return Error{"it is not UTF-8; was it saved as UTF-16?"};
  std::set<std::string> keys;
  std::optional<Error> repeated;
  const auto watch = [&](int depth, Json::parse_event_t event, const Json& key) {
    if (depth == 1 && event == Json::parse_event_t::key && !keys.insert(key).second)
      repeated = Error{key.dump() + " is given twice"};
    return true;
  };
  try {
    Json json = Json::parse(text, watch, true, /*ignore_comments=*/true);
    if (repeated) return *repeated;
    return json;
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    return Error{std::string(message.substr(message.find(' ') + 1))}; // After the library's code.
  }
}

Result<> assign(Chip& chip, const std::string& key, const Json& value) {
  if (key == "board") {
    chip.board = value.is_string() ? value.get<std::string>() : "";
    if (!chip.board.empty() && chip.board.size() <= max_board_length) return {};
    return Error{fmt::format("\"board\" must be a text of 1 to {} bytes", max_board_length)};
  }
  const auto found = find_chip_parameter(key);
  if (!found) return found.error();
  const ChipParameter& parameter = **found;
  double number = NAN;
  if (parameter.kind == ChipParameter::Kind::flag) {
    if (value.is_boolean()) number = value.get<bool>() ? 1 : 0;
  } else if (value.is_number()) {
    number = value.get<double>();
  }
  if (!parameter.allows(number))
    return Error{fmt::format("\"{}\" must be {}", key, parameter.range())};
  parameter.set(chip, number);
  return {};
}

/// Version 1 allowed more engines than units, and too few wavefronts for one group.
enum class Excess : std::uint8_t { refused, corrected };

Result<Chip> changed(Chip chip, const Json& changes, Excess excess) {
  const Chip base = *find_known_chip(chip.base);
  if (chip.board == base.board) chip.board = "Modified " + base.board;
  for (const auto& [key, value] : changes.items())
    TAIGA_TRY(assign(chip, key, value));
  if (excess == Excess::corrected || !changes.contains("shader_engines"))
    chip.shader_engines = std::min(chip.shader_engines, chip.compute_units);
  if (excess == Excess::corrected)
    chip.max_wavefronts = std::max(chip.max_wavefronts, chip.max_group_size / chip.wavefront_size);
  TAIGA_TRY(check_consistency(chip));
  // Binaries name their chip, and the base's code is right only for its own wavefronts.
  chip.name = base.name;
  if (chip.wavefront_size != base.wavefront_size)
    chip.name += fmt::format("W{}", chip.wavefront_size);
  return chip;
}

Result<Chip> chip_from(Json& json) {
  if (!json.is_object()) return Error{"it must hold one JSON object"};
  const Json& version = json["version"];
  if (version != 1 && version != format_version)
    return Error{R"(it needs "version": 1 or 2, the versions that this Taiga reads)"};
  const Excess excess = version == 1 ? Excess::corrected : Excess::refused;
  if (!json["base"].is_string())
    return Error{"it needs \"base\", the name of the chip to start from"};
  const auto base = find_known_chip(json["base"].get<std::string>());
  if (!base) return base.error();
  json.erase("version");
  json.erase("base");
  return changed(*base, json, excess);
}

std::string json_string(const std::string& text) {
  return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace);
}

} // namespace

Result<Chip> read_chip_file(const std::string& path) {
  const auto fail = [&](const std::string& cause) {
    return Error{fmt::format("chip file {}: {}", path, cause)};
  };
  std::error_code error;
  const std::uintmax_t bytes = std::filesystem::file_size(path, error);
  if (error) return fail(error.message());
  if (bytes > max_file_bytes) return fail(fmt::format("it is over {} bytes", max_file_bytes));
  const auto text = read_file(path);
  auto json = text ? parse(*text) : text.error();
  const auto chip = json ? chip_from(*json) : json.error();
  return chip ? chip : fail(chip.error().message);
}

std::string write_chip_file(const Chip& chip, bool with_comments) {
  std::string text = fmt::format("{{\n  \"version\": {},\n  \"base\": {},\n  \"board\": {}",
                                 format_version, json_string(chip.base), json_string(chip.board));
  for (const ChipParameter& parameter : chip_parameters()) {
    text += ",\n";
    if (with_comments)
      text += fmt::format("\n  // {}.\n  // {}{}{}. Cypress has {} ({}).\n", parameter.meaning,
                          parameter.unit, parameter.unit.empty() ? "" : ": ", parameter.range(),
                          parameter.spell(parameter.cypress), parameter.source);
    text += fmt::format("  \"{}\": {}", parameter.key, parameter.spell(parameter.get(chip)));
  }
  return text + "\n}\n";
}

Result<Chip> change_chip(const Chip& chip, const std::vector<std::string>& changes) {
  if (changes.empty()) return chip;
  Json object;
  for (const std::string_view change : changes) {
    const std::size_t equals = change.find('=');
    if (equals == std::string_view::npos)
      return Error{fmt::format("{:?} is not KEY=VALUE", change)};
    const std::string key(trim(change.substr(0, equals))), text(trim(change.substr(equals + 1)));
    if (key == "base" || key == "version")
      return Error{fmt::format("\"{}\" is no parameter; --chip chooses the chip", key)};
    // Read as a file would hold it, so that the chip can be written to one and read again.
    object[key] = Json::parse(key == "board" ? json_string(text) : text, nullptr, false);
  }
  return changed(chip, object, Excess::refused);
}

} // namespace taiga::isa
