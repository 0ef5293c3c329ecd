#include "cli/commands.h"
#include "cli/installation.h"
#include "isa/chip.h"
#include "runtime/card.h"
#include "support/files.h"

#include <cerrno>
#include <cstdlib>
#include <dlfcn.h>
#include <fmt/format.h>
#include <system_error>
#include <unistd.h>

namespace taiga::cli {
namespace {

/// Only the archive has one, for systems with no OpenCL at all.
bool needs_carried_loader() {
  return access(carried_loader_folder().c_str(), F_OK) == 0 &&
         dlopen("libOpenCL.so.1", RTLD_LAZY) == nullptr;
}

} // namespace

Result<> export_settings(const GivenSettings& given) {
  for (const SettingInfo& info : all_settings()) {
    const auto found = given.find(std::string(info.option));
    if (found == given.end()) continue;
    Settings trial;
    if (const auto done = info.assign(trial, info, found->second); !done)
      return Error{fmt::format("--{}: {}", info.option, done.error().message)};
    setenv(info.variable().c_str(), found->second.c_str(), 1);
  }
  const auto settings = settings_from_environment();
  if (!settings) return settings.error();
  TAIGA_TRY(runtime::check_settings(*settings));

  // The application may change its directory before it opens the device.
  const auto anchor = [](const char* variable, const std::string& path) {
    if (!path.empty()) setenv(variable, absolute_path(path).c_str(), 1);
  };
  if (isa::names_chip_file(settings->chip)) anchor("TAIGA_CHIP", settings->chip);
  anchor("TAIGA_PROFILE", settings->profile);
  anchor("TAIGA_CHECK_SUPPRESSIONS", settings->check_suppressions);
  anchor("TAIGA_JIT_DUMP", settings->jit_dump);
  anchor("TAIGA_LOG_LAUNCHES", settings->log_launches);
  anchor("TAIGA_CAPTURE", settings->capture);
  anchor("TAIGA_TRACE", settings->trace);
  anchor("TAIGA_DEBUG_COMMANDS", settings->debug_commands);
  std::vector<std::string> plugins;
  for (const std::string& entry : settings->plugins)
    plugins.push_back(absolute_path(entry));
  anchor("TAIGA_PLUGIN", fmt::to_string(fmt::join(plugins, ";")));
  return {};
}

int run(const std::vector<std::string>& command) {
  // Debian's loader takes a library in place of the vendors folder. Khronos's then finds no such
  // folder, and loads the libraries that the second variable names.
  setenv("OCL_ICD_VENDORS", library_path().c_str(), 1);
  setenv("OCL_ICD_FILENAMES", library_path().c_str(), 1);

  // CAL has no loader: programs find its two libraries as they find any other.
  std::string folders = installed_path("lib");
  if (const char* others = std::getenv("LD_LIBRARY_PATH"); others != nullptr && *others != '\0')
    folders += fmt::format(":{}", others);
  if (needs_carried_loader()) folders += ":" + carried_loader_folder();
  setenv("LD_LIBRARY_PATH", folders.c_str(), 1);
  return replace_process(command);
}

int replace_process(const std::vector<std::string>& command) {
  std::vector<char*> arguments;
  for (const std::string& word : command)
    arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  execvp(arguments[0], arguments.data());

  const int cause = errno;
  fmt::print(stderr, "taiga: cannot run {}: {}\n", command[0],
             std::generic_category().message(cause));
  return cause == ENOENT ? 127 : 126; // As a shell does.
}

} // namespace taiga::cli
