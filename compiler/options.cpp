#include "compiler/options.h"

#include "support/text.h"

#include <algorithm>
#include <fmt/core.h>

namespace taiga::compiler {
namespace {

enum class Effect : std::uint8_t {
  none,
  forward,
  forward_with_value,
  language,
  unoptimized,
  exact_division,
  create_library,
  link_options,
  save_temporaries,
};

enum Steps : std::uint8_t { compiling = 1, linking = 2, both = compiling | linking };

struct Option {
  std::string_view spelling; ///< A final '*' stands for any text.
  Steps steps;
  Effect effect;
};

// The first row that matches wins.
constexpr Option known_options[] = {
    {"-D*", compiling, Effect::forward_with_value},
    {"-U*", compiling, Effect::forward_with_value},
    {"-I*", compiling, Effect::forward_with_value},
    {"-include", compiling, Effect::forward_with_value},
    {"-w", compiling, Effect::forward},
    {"-W*", compiling, Effect::forward},
    {"-cl-std=*", compiling, Effect::language},
    {"-cl-single-precision-constant", compiling, Effect::forward},
    {"-cl-mad-enable", compiling, Effect::forward},
    {"-cl-no-signed-zeros", both, Effect::forward},
    {"-cl-no-signed-zeroes", both, Effect::none}, // As the 1.2 specification spells it for links.
    {"-cl-unsafe-math-optimizations", both, Effect::forward},
    {"-cl-finite-math-only", both, Effect::forward},
    {"-cl-fast-relaxed-math", both, Effect::forward},
    {"-cl-denorms-are-zero", both, Effect::none},
    {"-cl-strict-aliasing", compiling, Effect::none},
    {"-cl-kernel-arg-info", both, Effect::none},
    {"-cl-uniform-work-group-size", compiling, Effect::none},
    {"-cl-fp32-correctly-rounded-divide-sqrt", compiling, Effect::exact_division},
    {"-cl-opt-disable", compiling, Effect::unoptimized},
    {"-create-library", linking, Effect::create_library},
    {"-enable-link-options", linking, Effect::link_options},
    // AMD's own.
    {"-O0", both, Effect::unoptimized},
    {"-O1", both, Effect::none},
    {"-O2", both, Effect::none},
    {"-O3", both, Effect::none},
    {"-O4", both, Effect::none},
    {"-O5", both, Effect::none},
    {"-g", both, Effect::none},
    {"-fbin-*", both, Effect::none},
    {"-fno-bin-*", both, Effect::none},
    {"-fno-alias", compiling, Effect::none},
    {"-save-temps", both, Effect::save_temporaries},
    {"-save-temps=*", both, Effect::save_temporaries},
};

std::string_view stem(const Option& option) {
  return option.spelling.substr(0, option.spelling.find('*'));
}

bool matches(const Option& option, std::string_view word) {
  return option.spelling.ends_with('*') ? word.starts_with(stem(option)) : word == option.spelling;
}

Result<std::vector<std::string>> split_words(std::string_view text) {
  std::vector<std::string> words(1);
  char quote = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    std::string& word = words.back();
    // Elsewhere an apostrophe is part of a path or of a character constant.
    const bool may_open = c == '"' || (c == '\'' && (word.empty() || word == "-I" || word == "-D"));
    if (c == '\\' && quote != '\'' && i + 1 < text.size() &&
        (text[i + 1] == '"' || text[i + 1] == '\\' || (text[i + 1] == ' ' && quote == 0)))
      word += text[++i];
    else if (quote != 0 && c == quote)
      quote = 0;
    else if (quote == 0 && may_open)
      quote = c;
    else if (quote == 0 && trim(text.substr(i, 1)).empty())
      words.emplace_back();
    else
      word += c;
  }
  if (quote != 0) return Error{fmt::format("the build options lack a closing {}", quote)};
  std::erase(words, "");
  return words;
}

Error unknown_option(std::string_view word) {
  std::vector<std::string_view> spellings;
  for (const Option& option : known_options)
    spellings.push_back(stem(option));
  const std::string_view nearest = nearest_spelling(word, spellings);
  return {fmt::format("unknown build option '{}'{}", word,
                      nearest.size() > 8 ? fmt::format("; did you mean '{}'?", nearest) : "")};
}

Result<unsigned> language_version(std::string_view name, const Settings& settings) {
  const std::string upper = to_upper(name);
  if (upper == "CL1.0") return 100U;
  if (upper == "CL1.1") return 110U;
  if (upper != "CL1.2")
    return Error{fmt::format("-cl-std={} is not supported: use CL1.0, CL1.1 or CL1.2", name)};
  if (device_version(settings) < 120)
    return Error{"-cl-std=CL1.2 needs a 1.2 device: use --cl-version 1.2 or TAIGA_CL_VERSION=1.2"};
  return 120U;
}

} // namespace

unsigned device_version(const Settings& settings) {
  return settings.cl_version == "1.2" ? 120 : 110;
}

Result<BuildOptions> parse_options(std::string_view text, Step step, const Settings& settings) {
  const auto words = split_words(text);
  if (!words) return words.error();
  BuildOptions options{.language_version = device_version(settings), .optimize = !settings.check};
  bool link_options = false;
  for (auto word = words->begin(); word != words->end(); ++word) {
    const auto* option =
        std::ranges::find_if(known_options, [&](const Option& row) { return matches(row, *word); });
    if (option == std::end(known_options)) return unknown_option(*word);
    if ((option->steps & (step == Step::link ? linking : compiling)) == 0)
      return Error{fmt::format("'{}' is not an option for {}", *word,
                               step == Step::link ? "linking" : "compiling")};
    std::string value = word->substr(stem(*option).size());
    switch (option->effect) {
    case Effect::none: break;
    case Effect::forward: options.clang_arguments.push_back(*word); break;
    case Effect::forward_with_value:
      if (value.empty() && word + 1 == words->end())
        return Error{fmt::format("the build option '{}' needs a value", *word)};
      options.clang_arguments.emplace_back(stem(*option));
      options.clang_arguments.push_back(value.empty() ? *++word : value);
      break;
    case Effect::language: {
      const auto version = language_version(value, settings);
      if (!version) return version.error();
      options.language_version = *version;
      break;
    }
    case Effect::unoptimized: options.optimize = false; break;
    case Effect::exact_division: options.exact_division = true; break;
    case Effect::create_library: options.create_library = true; break;
    case Effect::link_options: link_options = true; break;
    case Effect::save_temporaries: options.temporaries_prefix = std::move(value); break;
    }
  }
  if (link_options && !options.create_library)
    return Error{"'-enable-link-options' needs '-create-library'"};
  return options;
}

} // namespace taiga::compiler
