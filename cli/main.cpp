#include "cli/commands.h"
#include "cli/listing.h"
#include "cli/reference.h"
#include "support/settings.h"
#include "support/text.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <fmt/core.h>

namespace taiga::cli {
namespace {

constexpr int usage_status = 2;

int report(const MaybeError& error, int status = 1) {
  if (!error) return 0;
  fmt::print(stderr, "taiga: {}\n", error->message);
  return status;
}

/// The command line: what it can say, what it said, and what to do about it.
class CommandLine {
public:
  CommandLine() {
    app_.set_version_flag("--version", "Taiga " TAIGA_VERSION);
    app_.require_subcommand(0, 1);
    app_.get_formatter()->column_width(34);
    add_run();
    add_compile();
    add_disasm();
    add_installation();
    add_reference();
  }

  int execute(int count, char** words) {
    try {
      app_.parse(count, words);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? 0 : usage_status;
    }
    if (action_) return action_();
    fmt::print(stderr, "{}", app_.help());
    return usage_status;
  }

private:
  CLI::App& add_command(const char* name, const char* text, const std::function<int()>& action) {
    return *app_.add_subcommand(name, text)->callback([this, action] { action_ = action; });
  }

  /// Makes an action that first applies the settings on the command line.
  std::function<int()> with_settings(const std::function<int()>& action) {
    return [this, action] {
      const MaybeError error = export_settings(settings_);
      return error ? report(error, usage_status) : action();
    };
  }

  /// Adds the options of the named settings, or of all.
  void add_settings(CLI::App& command, const std::vector<std::string_view>& only = {}) {
    for (const SettingInfo& info : all_settings()) {
      if (!only.empty() && std::find(only.begin(), only.end(), info.option) == only.end()) continue;
      const std::string option(info.option), help(info.help);
      const std::function store = [this, option](const std::string& value) {
        settings_[option] = value;
      };
      if (info.type == SettingType::Flag) {
        command.add_flag_callback("--" + option, [store] { store("1"); }, help);
        continue;
      }
      const std::string_view value = info.type == SettingType::Choice  ? info.initial
                                     : info.type == SettingType::Count ? "N"
                                                                       : "TEXT";
      command.add_option_function("--" + option, store, help)
          ->option_text(std::string(value))
          ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
    }
  }

  void add_run() {
    CLI::App& command =
        add_command("run", "Run an application with Taiga as its only OpenCL platform",
                    with_settings([this] { return run(application_); }));
    add_settings(command);
    command.add_option("APP", application_, "The program and its arguments, after --")->required();
    command.positionals_at_end();
    command.footer("Each option has a variable for use without this launcher: TAIGA_CHIP, "
                   "TAIGA_NO_CACHE=1, ...\nExample: taiga run --chip cedar -- clinfo --list");
  }

  void add_compile() {
    CLI::App& command = add_command("compile", "Compile OpenCL C or AMD IL for an Evergreen chip",
                                    with_settings([this] { return report(compile(compile_)); }));
    command.add_option("FILE", compile_.file, "A .cl or .il file")->required();
    command
        .add_option("--emit", compile_.emit, "A machine code listing, AMD IL, or a program binary")
        ->check(CLI::IsMember({"isa", "il", "binary"}))
        ->option_text("isa|il|binary");
    command.add_option("-o,--output", compile_.output, "Write here instead of to standard output")
        ->option_text("OUT");
    command.add_flag("--stats", compile_.stats,
                     "Print registers, scratch and LDS bytes, clauses, bundles and packing");
    command.add_option("-D", compile_.macros, "Define a macro")
        ->allow_extra_args(false)
        ->option_text("NAME[=VALUE]");
    command.add_option("-I", compile_.include_folders, "Look for headers here too")
        ->allow_extra_args(false)
        ->option_text("DIR");
    command.add_option("--options", compile_.build_options, "Build options, as for clBuildProgram")
        ->option_text("TEXT");
    add_settings(command, {"chip", "cl-version", "no-cache"});
    command.footer("Example: taiga compile gemm.cl -D TILE=16 --options=-cl-mad-enable --stats");
  }

  void add_disasm() {
    CLI::App& command = add_command("disasm", "List the machine code in a program binary",
                                    [this] { return report(disasm(disasm_)); });
    command.add_option("FILE", disasm_.file, "A binary of Taiga's, or another compiler's ELF file")
        ->required();
    command.add_option("--kernel", disasm_.kernel, "List this kernel alone")->option_text("NAME");
    command.add_flag("--stats", disasm_.stats, "Print the kernels' statistics instead");
  }

  void add_installation() {
    const char* folder = "The loader's vendors folder, if not /etc/OpenCL/vendors";
    add_command("register", "Show this installation to every OpenCL application", [this] {
      return report(register_platform(vendors_));
    }).add_option("DIR", vendors_, folder);
    add_command("unregister", "Undo register", [this] {
      return report(unregister_platform(vendors_));
    }).add_option("DIR", vendors_, folder);
    add_command("doctor", "Say why an application would not see Taiga, and how to mend it",
                [] { return report(doctor()); });
  }

  void add_reference() {
    add_command("manual", "Print the manual page, for man -l -",
                [this] { return report(write_output("", manual_page(describe()))); });
    add_command("completion", "Print the completion script for bash",
                [this] { return report(write_output("", bash_completion(describe()))); });
  }

  std::vector<CommandHelp> describe() const {
    std::vector<CommandHelp> commands;
    for (const CLI::App* command : app_.get_subcommands({})) {
      commands.push_back({command->get_name(), command->get_description()});
      for (const CLI::Option* option : command->get_options()) {
        OptionHelp help{{},
                        option->get_positional() ? option->get_name() : option->get_option_text(),
                        option->get_description()};
        for (const std::string& name : option->get_snames())
          help.spellings.push_back("-" + name);
        for (const std::string& name : option->get_lnames())
          help.spellings.push_back("--" + name);
        commands.back().options.push_back(help);
      }
    }
    return commands;
  }

  CLI::App app_{"Taiga: a Radeon HD 5870 in software, as an OpenCL platform", "taiga"};
  std::function<int()> action_;
  GivenSettings settings_;
  std::vector<std::string> application_;
  CompileOptions compile_;
  DisasmOptions disasm_;
  std::string vendors_;
};

} // namespace
} // namespace taiga::cli

int main(int count, char** words) { return taiga::cli::CommandLine().execute(count, words); }
