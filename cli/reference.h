#pragma once

#include <string>
#include <vector>

// The manual page and the shell completion, made from the same definitions as --help.
namespace taiga::cli {

struct OptionHelp {
  std::vector<std::string> spellings; ///< None for a positional argument.
  std::string value;                  ///< Empty for a flag. Choices have '|' between them.
  std::string text;
};

struct CommandHelp {
  std::string name;
  std::string text;
  std::vector<OptionHelp> options;
};

std::string manual_page(const std::vector<CommandHelp>& commands);
std::string bash_completion(const std::vector<CommandHelp>& commands);

} // namespace taiga::cli
