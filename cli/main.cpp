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

int report(const Result<>& done, int status = 1) {
  if (done) return 0;
  fmt::print(stderr, "taiga: {}\n", done.error().message);
  return status;
}

/// As for diff: 1 says that the command found something, and 2 that it could not look.
int report_verdict(const Result<bool>& found) {
  return found ? (*found ? 1 : 0) : report(found.error(), usage_status);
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
    add_exec();
    add_command("dap", "Serve an editor as its debugger, by the Debug Adapter Protocol",
                [] { return report(serve_debug_adapter()); });
    add_chip();
    add_compare();
    add_sweep();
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
      const Result<> done = export_settings(settings_);
      return done ? action() : report(done, usage_status);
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
          ->delimiter(info.separator())
          ->multi_option_policy(info.separator() != 0 ? CLI::MultiOptionPolicy::Join
                                                      : CLI::MultiOptionPolicy::TakeLast);
    }
  }

  void add_run() {
    CLI::App& command = add_command(
        "run", "Run an application with Taiga as its only OpenCL platform", with_settings([this] {
          return with_debugger_prompt([this] { return run(application_); });
        }));
    add_settings(command);
    command.add_option("APP", application_, "The program and its arguments, after --")->required();
    command.positionals_at_end();
    command.footer("Each option has a variable for use without this launcher: TAIGA_CHIP, "
                   "TAIGA_NO_CACHE=1, ...\nExample: taiga run --chip cedar -- clinfo --list");
  }

  static void add_build_options(CLI::App& command, CompileOptions& options) {
    command.add_option("-D", options.macros, "Define a macro")
        ->allow_extra_args(false)
        ->option_text("NAME[=VALUE]");
    command.add_option("-I", options.include_folders, "Look for headers here too")
        ->allow_extra_args(false)
        ->option_text("DIR");
    command.add_option("--options", options.build_options, "Build options, as for clBuildProgram")
        ->option_text("TEXT");
  }

  void add_compile() {
    CLI::App& command =
        add_command("compile", "Compile OpenCL C, AMD IL or assembly for an Evergreen chip",
                    with_settings([this] { return report(compile(compile_)); }));
    command.add_option("FILE", compile_.file, "A .cl, .il or .s file")->required();
    const auto list_and_stop = [] { throw CLI::RuntimeError(report(list_passes())); };
    command.add_flag_callback("--list-passes", list_and_stop, "List the compiler's passes");
    command
        .add_option("--emit", compile_.emit,
                    "A listing to read, one to edit and assemble, AMD IL, or a binary")
        ->check(CLI::IsMember({"isa", "asm", "il", "binary"}))
        ->option_text("isa|asm|il|binary");
    command.add_option("-o,--output", compile_.output, "Write here instead of to standard output")
        ->option_text("OUT");
    command.add_flag("--stats", compile_.stats,
                     "Print registers, scratch and LDS bytes, clauses, bundles and packing");
    add_build_options(command, compile_);
    add_settings(command, {"chip", "set", "cl-version", "vendor", "no-cache"});
    add_settings(command, {"print-after", "skip-pass", "verify-passes"});
    command.footer("Example: taiga compile gemm.cl -D TILE=16 --options=-cl-mad-enable --stats");
  }

  void add_disasm() {
    CLI::App& command = add_command("disasm", "List the machine code in a program binary",
                                    [this] { return report(disasm(disasm_)); });
    command.add_option("FILE", disasm_.file, "A binary of Taiga's, or another compiler's ELF file")
        ->required();
    command.add_option("--kernel", disasm_.kernel, "List this kernel alone")->option_text("NAME");
    CLI::Option* emit =
        command
            .add_option("--emit", disasm_.emit,
                        "A listing to read, one to edit and assemble, or the options of its build")
            ->check(CLI::IsMember({"isa", "asm", "options"}))
            ->option_text("isa|asm|options");
    command.add_flag("--stats", disasm_.stats, "Print the kernels' statistics instead")
        ->excludes(emit);
  }

  void add_exec() {
    CLI::App& command =
        add_command("exec", "Launch one kernel, with no host program", with_settings([this] {
                      exec_.settings = settings_;
                      return with_debugger_prompt([this] { return report(exec(exec_)); });
                    }));
    command
        .add_option("FILE", exec_.source.file,
                    "A .cl, .il or .s file, a binary, or a captured launch")
        ->required();
    command.add_option("BINDING", exec_.bindings,
                       "NAME=DATA: what an argument, g, uav#, cb#, i# or o# holds");
    command.add_option("--kernel", exec_.kernel, "Which kernel, if there are several")
        ->option_text("NAME");
    const auto add_list = [&](const char* name, auto& list, const char* form, const char* help) {
      return command.add_option(name, list, help)->allow_extra_args(false)->option_text(form);
    };
    add_list("--global", exec_.global, "X[,Y[,Z]]", "Work-items or threads in all")->delimiter(',');
    add_list("--local", exec_.local, "X[,Y[,Z]]", "Work-items or threads in a group")
        ->delimiter(',');
    add_list("--domain", exec_.domain, "W,H[,X,Y]",
             "The pixels to run on, if not all of the output")
        ->delimiter(',');
    add_list("--tiled", exec_.tiled, "NAME", "Keep this IL resource in 8 x 8 tiles");
    add_list("--print", exec_.printed, "NAME",
             "Print all of this, instead of some of what changed");
    add_list("--save", exec_.saved, "NAME=FILE",
             "Write this as .npy, or under another name as raw bytes");
    add_list("--expect", exec_.expected, "NAME=DATA", "Fail unless this holds these values");
    command
        .add_option("--tolerance", exec_.tolerance,
                    "The error that --expect allows; relative above 1")
        ->option_text("ERROR");
    add_build_options(command, exec_.source);
    add_settings(command);
    command.footer(
        "DATA is FILE.npy, float4[64] (zeros), int[8,8]:iota, float:1,2.5 or uchar@FILE; an OpenCL "
        "argument\n"
        "also takes bare values.\n"
        "Example: taiga exec saxpy.cl --global 64 a=2 'x=float[64]:iota' 'y=float[64]:1'");
  }

  void add_chip() {
    CLI::App& command =
        add_command("chip", "Print a complete chip file, to edit and pass to --chip",
                    with_settings([this] { return report(print_chip(chip_)); }));
    command.add_option_function<std::string>(
        "CHIP", [this](const std::string& name) { settings_["chip"] = name; },
        "A built-in chip or a .json file");
    command.add_flag("--explain", chip_.explain, "Give each parameter's unit, range and source");
    command.add_flag("--list", chip_.list, "List the built-in chips instead");
    add_settings(command, {"chip", "set"});
    command.footer("Example: taiga chip juniper --set memory_mhz=1500 > fast.json");
  }

  void add_compare() {
    CLI::App& command = add_command("compare", "Say what changed between two profiles",
                                    [this] { return report_verdict(compare(compare_)); });
    command.add_option("A", compare_.before, "A folder of --profile, or its profile.json")
        ->required();
    command.add_option("B", compare_.after, "The profile to judge against it")->required();
    command
        .add_option(
            "--threshold", compare_.threshold,
            "Exit with 1 if a kernel or the total is slower by more than this; 2 by default")
        ->check(CLI::NonNegativeNumber)
        ->option_text("PERCENT");
    command.add_option("--html", compare_.html, "Also write the comparison as a page")
        ->option_text("FILE");
    command.footer("Example: taiga compare before after --threshold 5");
  }

  void add_sweep() {
    CLI::App& command =
        add_command("sweep", "Time an application's kernels over a grid of chip parameters",
                    with_settings([this] { return report_verdict(sweep(sweep_)); }));
    command.add_option("--vary", sweep_.axes, "A parameter, or chip, and its values; repeatable")
        ->required()
        ->allow_extra_args(false)
        ->option_text("KEY=A,B,...");
    command
        .add_option("-o,--output", sweep_.folder, "For the results; points found there are kept")
        ->required()
        ->option_text("DIR");
    command.add_option("-j,--jobs", sweep_.jobs, "Points that run at once; one a core by default")
        ->option_text("N");
    command.add_flag("--slurm", sweep_.slurm,
                     "Submit the points to Slurm as a job array, and wait");
    add_settings(command, {"chip", "set", "cl-version", "build-options", "threads", "timing-sample",
                           "profile-kernels", "profile-launches"});
    command.add_option("APP", sweep_.command, "The program and its arguments, after --")
        ->required();
    command.positionals_at_end();
    command.footer("Example: taiga sweep --vary compute_units=10,20 --vary l1_bytes=4096,8192 -o "
                   "study -- ./app");

    CLI::App& task = add_command("sweep-point", "", [this] { return report(sweep_point(sweep_)); });
    task.group("");
    task.add_option("DIR", sweep_.folder)->required();
    task.add_option("APP", sweep_.command)->required();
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
      if (command->get_group().empty()) continue;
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
  ExecOptions exec_;
  ChipOptions chip_;
  CompareOptions compare_;
  SweepOptions sweep_;
  std::string vendors_;
};

} // namespace
} // namespace taiga::cli

int main(int count, char** words) { return taiga::cli::CommandLine().execute(count, words); }
