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
  no_alias,
  alias,
  source_language,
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
    {"-Wf,*", both, Effect::none}, // These three go to programs of AMD's compiler.
    {"-Wb,*", both, Effect::none},
    {"-Wh,*", both, Effect::none},
    {"-fwrapv", compiling, Effect::forward},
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
    {"-cl-no-subgroup-ifp", both, Effect::none},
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
    {"-O", both, Effect::none},
    {"-Os", both, Effect::none},
    {"-Og", both, Effect::none},
    {"-x", compiling, Effect::source_language},
    {"-frontend=*", compiling, Effect::none},
    {"-legacy", both, Effect::none},
    {"-m32", both, Effect::none},
    {"-fper-pointer-uav", both, Effect::none},
    {"-fno-per-pointer-uav", both, Effect::none},
    {"-g", both, Effect::none},
    {"-fbin-*", both, Effect::none},
    {"-fno-bin-*", both, Effect::none},
    {"-fno-alias", compiling, Effect::no_alias},
    {"-falias", compiling, Effect::alias},
    {"-save-temps", both, Effect::save_temporaries},
    {"-save-temps=*", both, Effect::save_temporaries},
};

std::string_view stem(const Option& option) {
  return option.spelling.substr(0, option.spelling.find('*'));
}

bool matches(const Option& option, std::string_view word) {
  return option.spelling.ends_with('*') ? word.starts_with(stem(option)) : word == option.spelling;
}

/// Elsewhere an apostrophe is part of a path or of a character constant.
bool opens_quote(char c, std::string_view word_so_far) {
  return c == '"' ||
         (c == '\'' && (word_so_far.empty() || word_so_far == "-I" || word_so_far == "-D"));
}

/// Before anything else a backslash stands for itself, as in a path from Windows.
bool starts_with_escape(std::string_view text, char quote) {
  if (quote == '\'') return false;
  return text.starts_with("\\\"") || text.starts_with("\\\\") ||
         (quote == 0 && text.starts_with("\\ "));
}

Result<std::vector<std::string>> split_words(std::string_view text) {
  std::vector<std::string> words(1);
  char quote = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    std::string& word = words.back();
    if (starts_with_escape(text.substr(i), quote))
      word += text[++i];
    else if (quote != 0 && c == quote)
      quote = 0;
    else if (quote == 0 && opens_quote(c, word))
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
  for (const unsigned version : language_versions) {
    const std::string number = fmt::format("{}.{}", version / 100, version / 10 % 10);
    if (upper != "CL" + number) continue;
    if (version <= device_version(settings)) return version;
    return Error{fmt::format(
        "-cl-std=CL{0} needs a {0} device: use --cl-version {0} or TAIGA_CL_VERSION={0}", number)};
  }
  return Error{fmt::format("-cl-std={} is not supported: use CL1.0, CL1.1, CL1.2 or CL3.0", name)};
}

Result<const Option*> find_option(std::string_view word, Step step) {
  const auto* option =
      std::ranges::find_if(known_options, [&](const Option& row) { return matches(row, word); });
  if (option == std::end(known_options)) return unknown_option(word);
  const bool links = step == Step::link;
  if ((option->steps & (links ? linking : compiling)) != 0) return option;
  return Error{fmt::format("'{}' is not an option for {}", word, links ? "linking" : "compiling")};
}

/// Whether its value may be the next word.
bool needs_value(const Option& option) {
  return option.effect == Effect::forward_with_value || option.effect == Effect::source_language;
}

Result<> apply(const Option& option, const std::string& value, const Settings& settings,
               BuildOptions& options) {
  const std::string name(stem(option));
  switch (option.effect) {
  case Effect::none: break;
  case Effect::forward: options.clang_arguments.push_back(name + value); break;
  case Effect::forward_with_value:
    options.clang_arguments.insert(options.clang_arguments.end(), {name, value});
    if (name == "-I") options.include_folders.push_back(value);
    break;
  case Effect::language: {
    const auto version = language_version(value, settings);
    TAIGA_TRY(version);
    options.language_version = *version;
    break;
  }
  case Effect::source_language:
    if (value != "clc") return Error{fmt::format("-x {} is not supported: only -x clc is", value)};
    break;
  case Effect::unoptimized: options.optimize = false; break;
  case Effect::exact_division: options.exact_division = true; break;
  case Effect::no_alias: options.no_alias = true; break;
  case Effect::alias: options.no_alias = false; break;
  case Effect::create_library: options.create_library = true; break;
  case Effect::link_options: options.enable_link_options = true; break;
  case Effect::save_temporaries: options.temporaries_prefix = value; break;
  }
  return {};
}

} // namespace

unsigned device_version(const Settings& settings) {
  if (settings.cl_version == "3.0") return 300;
  return settings.cl_version == "1.2" ? 120 : 110;
}

unsigned default_language_version(const Settings& settings) {
  return std::min(device_version(settings), 120U);
}

Result<BuildOptions> parse_options(std::string_view text, Step step, const Settings& settings) {
  const auto words = split_words(text);
  if (!words) return words.error();
  BuildOptions options{.language_version = default_language_version(settings)};
  for (auto word = words->begin(); word != words->end(); ++word) {
    const auto option = find_option(*word, step);
    TAIGA_TRY(option);
    std::string value = word->substr(stem(**option).size());
    if (value.empty() && needs_value(**option)) {
      if (word + 1 == words->end())
        return Error{fmt::format("the build option '{}' needs a value", *word)};
      value = *++word;
    }
    TAIGA_TRY(apply(**option, value, settings, options));
  }
  if (options.enable_link_options && !options.create_library)
    return Error{"'-enable-link-options' needs '-create-library'"};
  return options;
}

} // namespace taiga::compiler
