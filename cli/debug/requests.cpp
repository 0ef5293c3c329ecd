#include "cli/debug/requests.h"

#include "support/parsing.h"
#include "support/text.h"

namespace taiga::cli::dap {
namespace {

constexpr std::size_t max_header_bytes = 4096, max_body_bytes = 16 << 20;
constexpr std::string_view end_of_header = "\r\n\r\n";

Result<std::size_t> content_length(std::string_view header) {
  constexpr std::string_view field = "content-length:";
  for (const std::string_view line : split(header, '\n')) {
    const std::size_t at = to_lower(line).find(field);
    if (at == std::string::npos) continue;
    const auto length = whole_number(trim(line.substr(at + field.size())));
    if (!length) return Error{"a message's Content-Length is not a number"};
    if (*length > max_body_bytes) return Error{"a message is longer than 16 MiB"};
    return *length;
  }
  return Error{"a message has no Content-Length"};
}

} // namespace

Result<std::optional<Json>> RequestReader::next() {
  const std::string_view input = input_;
  const std::size_t header_bytes = input.substr(0, max_header_bytes).find(end_of_header);
  if (header_bytes == std::string::npos) {
    if (input.size() < max_header_bytes) return std::optional<Json>();
    return Error{"a message's header does not end in CR LF CR LF within 4 KiB"};
  }
  const auto length = content_length(input.substr(0, header_bytes));
  if (!length) return length.error();
  const std::size_t start = header_bytes + end_of_header.size();
  if (input.size() < start + *length) return std::optional<Json>();

  Json request = parse_json<Json>(input.substr(start, *length), /*may_throw=*/false);
  input_.erase(0, start + *length);
  if (!request.is_object()) return Error{"a message is not a JSON object"};
  return std::optional(std::move(request));
}

Result<std::vector<std::string>> command_for(const Json& launch) {
  using Words = std::vector<std::string>;
  if (launch.contains("program") == launch.contains("exec"))
    return Error{"a launch needs \"program\", an application, or \"exec\", a kernel or a capture"};
  const bool is_application = launch.contains("program");
  Words words{"taiga", is_application ? "run" : "exec"};
  if (!launch.value("noDebug", false)) words.emplace_back("--debug");
  std::ranges::copy(launch.value("options", Words{}), std::back_inserter(words));
  if (is_application) words.emplace_back("--");
  words.push_back(launch.at(is_application ? "program" : "exec"));
  std::ranges::copy(launch.value("args", Words{}), std::back_inserter(words));
  return words;
}

BreakpointRequest read_breakpoints(const std::string& command, const Json& arguments,
                                   unsigned& last_id) {
  Json source = Json::object(), wanted = Json::array(), answers = Json::array();
  if (command == "setBreakpoints") {
    const Json& given = arguments.at("source");
    if (given.contains("path")) source["path"] = given["path"].get<std::string>();
    if (given.value("sourceReference", 0U) != 0)
      source = {{"sourceReference", given["sourceReference"]}};
  }
  for (const Json& each : arguments.value("breakpoints", Json::array())) {
    answers.push_back({{"id", ++last_id}, {"verified", true}});
    wanted.push_back({{"id", last_id}, {"condition", each.value("condition", "")}});
    if (command != "setBreakpoints") {
      wanted.back()["name"] = each.at("name").get<std::string>();
      continue;
    }
    answers.back()["line"] = wanted.back()["line"] = each.at("line").get<unsigned>();
    answers.back()["source"] = arguments["source"];
  }
  const Json checked{{"source", source}, {"breakpoints", wanted}};
  return {{{"command", command}, {"arguments", checked}}, {{"breakpoints", answers}}};
}

} // namespace taiga::cli::dap
