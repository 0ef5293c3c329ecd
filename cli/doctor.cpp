#include "cli/commands.h"
#include "cli/installation.h"
#include "compiler/compiler.h"
#include "support/text.h"

#include <CL/cl.h>
#include <algorithm>
#include <array>
#include <cstdlib>
#include <dlfcn.h>
#include <filesystem>
#include <fmt/format.h>

namespace taiga::cli {
namespace {

namespace fs = std::filesystem;

/// What is in order, or what is wrong and how to mend it.
using Finding = Result<std::string>;

Error problem(const std::string& what, std::string_view remedy) {
  return {fmt::format("{}\n{}", what, remedy)};
}

constexpr std::string_view reinstall = "Install what is missing, or install Taiga again.";

Finding check_settings() {
  if (const auto done = export_settings({}); !done)
    return problem(done.error().message, "Correct or unset the variable.");
  return std::string("the TAIGA_* variables are valid");
}

Finding check_library() {
  if (dlopen(library_path().c_str(), RTLD_NOW | RTLD_LOCAL) != nullptr)
    return library_path() + " loads";
  return problem(dlerror(), reinstall);
}

Finding check_compiler() {
  Settings settings;
  settings.no_cache = true;
  compiler::Request request;
  request.source.text = "kernel void k(global float* x) { *x = sin(*x); }";
  const auto response = compiler::run(request, isa::known_chips().front(), settings);
  if (response.status == compiler::Status::success)
    return std::string("the compiler builds a kernel");
  return problem(fmt::format("the compiler fails: {}", trim(response.log)), reinstall);
}

/// The loader's own variables, which are not Taiga's settings. Returns one that is set.
const char* loader_override() {
  for (const char* name : {"OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH"})
    if (const char* value = std::getenv(name); value != nullptr && *value != '\0') return name;
  return nullptr;
}

bool is_our_library(const fs::path& path) {
  std::error_code absent;
  return fs::equivalent(path, library_path(), absent);
}

Finding check_registration() {
  const char* variable = loader_override();
  const fs::path place = variable != nullptr ? std::getenv(variable) : default_vendors_folder;
  if (is_our_library(place)) return fmt::format("{} names the library", variable);

  std::vector<fs::path> files{place};
  std::error_code not_a_folder;
  for (const auto& entry : fs::directory_iterator(place, not_a_folder))
    files.push_back(entry.path());
  for (const fs::path& file : files) {
    const auto content = file.extension() == ".icd" ? read_file(file) : Error{};
    if (!content) continue;
    const std::string_view named = trim(*content);
    if (is_our_library(named)) return fmt::format("{} names the library", file.string());
    if (file.filename() == "taiga.icd")
      return problem(fmt::format("{} names {}, not this installation", file.string(), named),
                     fmt::format("Run: taiga register {}", file.parent_path().string()));
  }
  if (variable == nullptr)
    return problem(fmt::format("no file in {} names Taiga", place.string()),
                   "Run `sudo taiga register`, or start applications with `taiga run`.");
  return problem(
      fmt::format("{} sends the loader to {}, where nothing names Taiga", variable, place.string()),
      "Unset the variable, or give that folder to `taiga register`.");
}

Finding check_loader() {
  setenv("TAIGA_VENDOR", "taiga", 1); // Under AMD's names it could not be told from AMD's driver.
  void* loader = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL);
  if (loader == nullptr && fs::exists(carried_loader_folder()))
    return problem(dlerror(), "Start applications with `taiga run`, which brings a loader, or "
                              "install the package ocl-icd-libopencl1.");
  if (loader == nullptr) return problem(dlerror(), "Install the package ocl-icd-libopencl1.");
  const auto list =
      reinterpret_cast<decltype(&clGetPlatformIDs)>(dlsym(loader, "clGetPlatformIDs"));
  const auto ask =
      reinterpret_cast<decltype(&clGetPlatformInfo)>(dlsym(loader, "clGetPlatformInfo"));
  std::array<cl_platform_id, 64> platforms{};
  if (list != nullptr && ask != nullptr) list(platforms.size(), platforms.data(), nullptr);

  std::vector<std::string> names;
  for (cl_platform_id platform : platforms) {
    char name[256] = {};
    if (platform != nullptr &&
        ask(platform, CL_PLATFORM_NAME, sizeof name - 1, name, nullptr) == CL_SUCCESS)
      names.emplace_back(name);
  }
  const std::string listed = names.empty() ? "no platform" : fmt::to_string(fmt::join(names, "; "));
  if (std::find(names.begin(), names.end(), "Taiga") != names.end())
    return "the loader lists " + listed;
  return problem(
      "the loader lists " + listed,
      "Mend the problems above. If there are none, `ldconfig -p` and LD_LIBRARY_PATH show "
      "whose libOpenCL.so.1 is in use; a vendor's own may not load other platforms.");
}

} // namespace

Result<> doctor() {
  unsigned problems = 0;
  for (const auto check :
       {check_settings, check_library, check_compiler, check_registration, check_loader}) {
    const Finding finding = check();
    problems += finding ? 0 : 1;
    const auto lines = split(finding ? *finding : finding.error().message, '\n');
    fmt::print("{:<9}{}\n", finding ? "ok" : "PROBLEM", fmt::join(lines, "\n         "));
    std::fflush(stdout); // Another platform may crash the next check.
  }
  if (problems == 0) return {};
  return Error{fmt::format("{} of the checks failed", problems)};
}

} // namespace taiga::cli
