#include "frontend/parser/command_line.h"

#include "frontend/conventions.h"
#include "support/files.h"

#include <algorithm>
#include <cctype>
#include <fmt/format.h>

namespace taiga::frontend {
namespace {

using Words = std::vector<std::string>;

void append(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
}

Words language(const Options& options) {
  const Target& target = options.target;
  Words words = {"-triple", triple, "-x", "cl"};
  // Clang's 1.1 refuses `static` and `!` on floats, which compilers of the time accepted.
  words.emplace_back(options.language_version < 300 ? "-cl-std=CL1.2" : "-cl-std=CL3.0");
  words.push_back(fmt::format("-cl-ext=-all,+{}", fmt::join(target.extensions, ",+")));
  if (!target.has_fp64) words.emplace_back("-cl-single-precision-constant");
  // Errors since Clang 15, 16 and 22, in code that compilers of the time accepted.
  append(words, {"-Wno-error=int-conversion", "-Wno-error=implicit-int"});
  words.emplace_back("-Wno-error=incompatible-pointer-types");
  // For this target, Clang 22 holds kernels to CUDA's rule that they are not inline.
  words.emplace_back("-Wno-cuda-compat");
  append(words, {"-ferror-limit", "20"});
  return words;
}

Words code_generation(const Options& options) {
  // At -O0 Clang would drop the bodies of plain inline functions. No optimiser runs in it.
  Words words = {"-O2", "-cl-kernel-arg-info", "-fno-builtin"};
  // Kernels reinterpret memory freely, and the vendors' compilers let them.
  words.emplace_back("-relaxed-aliasing");
  words.emplace_back("-fdenormal-fp-math-f32=preserve-sign,preserve-sign");
  words.emplace_back(options.debug == Debug::no ? "-debug-info-kind=line-tables-only"
                                                : "-debug-info-kind=standalone");
  words.emplace_back("-fdebug-compilation-dir=.");
  return words;
}

Words macros(const Options& options) {
  const Target& target = options.target;
  Words words = {"-U__NVPTX__", "-U__PTX__", "-U__ELF__", "-U__OPENCL_C_VERSION__"};
  words.push_back(fmt::format("-D__OPENCL_C_VERSION__={}", options.language_version));
  words.push_back(fmt::format("-D__OPENCL_VERSION__={}", target.opencl_version));
  append(words, {"-D__IMAGE_SUPPORT__", "-D__GPU__"});
  const auto is_alphanumeric = [](unsigned char c) { return std::isalnum(c) != 0; };
  if (std::ranges::all_of(target.name, is_alphanumeric)) {
    words.push_back(fmt::format("-D__{}__", target.name));
    if (target.has_amd_macros) words.push_back(fmt::format("-D__{}", target.name));
  }
  if (target.has_amd_macros) append(words, {"-D__AMD__", "-D__AMDIL__"});
  for (const std::string& extension : target.extensions)
    words.push_back("-D" + extension);
  if (target.has_fp64) append(words, {"-DFP_FAST_FMA", "-DFP_FAST_FMAF"});
  return words;
}

Words system_headers(Builtins builtins) {
  Words words = {"-finclude-default-header", "-nostdsysteminc", "-nobuiltininc"};
  append(words, {"-internal-isystem", system_header_directory()});
  append(words, {"-include", system_header_directory() + "/prelude.h"});
  if (builtins == Builtins::on_demand) words.emplace_back("-fdeclare-opencl-builtins");
  return words;
}

} // namespace

std::string system_header_directory() { return installed_path("share/taiga/include"); }

std::vector<std::string> command_line(const Source& source, const Options& options,
                                      Builtins builtins) {
  Words words = language(options);
  append(words, code_generation(options));
  append(words, macros(options));
  append(words, system_headers(builtins));
  // The given headers lie over the current directory, and come before all others.
  if (!source.headers.empty()) words.emplace_back("-I.");
  append(words, options.clang_arguments);
  words.emplace_back("-I.");
  return words;
}

} // namespace taiga::frontend
