#include "cli/reference.h"

#include "support/settings.h"
#include "support/text.h"

#include <fmt/format.h>

namespace taiga::cli {
namespace {

std::string roff(std::string_view text) {
  std::string escaped = "\\&";
  for (const char c : text)
    escaped += c == '-' ? "\\-" : c == '\\' ? "\\e" : std::string(1, c);
  return escaped;
}

std::string manual_entry(std::string_view term, std::string_view text) {
  return fmt::format(".TP\n.B {}\n{}\n", roff(trim(term)), roff(text));
}

constexpr std::string_view manual_start = R"(.TH TAIGA 1 "" "Taiga {}"
.SH NAME
taiga \- run OpenCL programs on a Radeon HD 5870 in software
.SH SYNOPSIS
.B taiga
.I command
.RI [ options ]
.SH DESCRIPTION
Taiga is an OpenCL platform that compiles kernels to AMD IL and then to Evergreen machine code,
and runs that code on a model of the card.
.SH COMMANDS
)";

constexpr std::string_view manual_end = R"(.SH EXIT STATUS
0 on success, 1 on failure and 2 for a wrong command line.
.B taiga run
has the status of the application, or 126 or 127 if that cannot be started.
.SH SEE ALSO
.BR clinfo (1),
.BR libOpenCL (7)
)";

constexpr std::string_view completion = R"(_taiga() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} words=
  if ((COMP_CWORD == 1)); then
    words='{} --help --version'
  else
    case "${{COMP_WORDS[1]}} ${{COMP_WORDS[COMP_CWORD - 1]}} $current" in
{}    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}}
complete -o default -F _taiga taiga
)";

} // namespace

std::string manual_page(const std::vector<CommandHelp>& commands) {
  std::string page = fmt::format(manual_start, TAIGA_VERSION);
  for (const CommandHelp& command : commands) {
    page += fmt::format(".SS taiga {}\n{}\n", command.name, roff(command.text));
    for (const OptionHelp& option : command.options)
      page += manual_entry(fmt::format("{} {}", fmt::join(option.spellings, ", "), option.value),
                           option.text);
  }
  page +=
      ".SH ENVIRONMENT\nThese work without the launcher too. An option wins over its variable.\n";
  for (const SettingInfo& info : all_settings())
    page += manual_entry(info.variable(), info.help);
  return page.append(manual_end);
}

std::string bash_completion(const std::vector<CommandHelp>& commands) {
  std::vector<std::string_view> names;
  std::string cases;
  for (const CommandHelp& command : commands) {
    names.emplace_back(command.name);
    std::vector<std::string> spellings;
    for (const OptionHelp& option : command.options) {
      spellings.insert(spellings.end(), option.spellings.begin(), option.spellings.end());
      if (const auto choices = split(option.value, '|'); choices.size() > 1)
        cases += fmt::format("    '{} {} '*) words='{}' ;;\n", command.name,
                             option.spellings.back(), fmt::join(choices, " "));
    }
    cases +=
        fmt::format("    '{} '*' -'*) words='{}' ;;\n", command.name, fmt::join(spellings, " "));
  }
  return fmt::format(completion, fmt::join(names, " "), cases);
}

} // namespace taiga::cli
