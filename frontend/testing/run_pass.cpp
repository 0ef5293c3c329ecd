#include "frontend/testing/run_pass.h"

#include "frontend/passes.h"
#include "support/text.h"

#include <fmt/core.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Support/Regex.h>
#include <llvm/Support/SourceMgr.h>
#include <map>

namespace taiga::frontend {
namespace {

constexpr std::string_view module_form = R"(target datalayout = "{}"
target triple = "{}"
{}
define spir_kernel void @k(ptr addrspace(1) %p, i32 %a, i32 %b, float %x, ptr addrspace(1) %counter)
    !kernel_arg_name !100 !kernel_arg_type !101 !kernel_arg_base_type !101
    !kernel_arg_type_qual !102 !kernel_arg_access_qual !102 {{
{}
}}
!100 = !{{!"p", !"a", !"b", !"x", !"counter"}}
!101 = !{{!"int*", !"int", !"int", !"float", !"__counter32*"}}
!102 = !{{!"", !"", !"", !"", !""}})";

Result<> run_named(std::string_view wanted, Unit& unit) {
#define TAIGA_PASS(name, function, need, summary)                                                  \
  if (wanted == (name)) return function(unit);
#include "frontend/passes.def"
#undef TAIGA_PASS
  return Error{"no such pass"};
}

std::string body_of(const llvm::Function& function) {
  std::string text;
  llvm::raw_string_ostream(text) << function;
  const std::size_t start = text.find("{\n") + 2;
  return canonical_ir(text.substr(start, text.rfind('}') - start));
}

std::string number_values(llvm::StringRef line, std::map<std::string, std::size_t>& numbers) {
  static const llvm::Regex name("%[[:alnum:]._]+");
  std::string result;
  for (llvm::SmallVector<llvm::StringRef> found; name.match(line, &found);) {
    result.append(line.begin(), found[0].begin());
    const bool is_argument = llvm::is_contained({"%p", "%a", "%b", "%x", "%counter"}, found[0]);
    if (is_argument)
      result += found[0];
    else
      result += fmt::format("%{}", numbers.emplace(found[0], numbers.size()).first->second);
    line = line.substr(found[0].end() - line.begin());
  }
  return result + line.str();
}

} // namespace

Options test_options() {
  const Target cypress{"Cypress", 110,   {"cl_khr_fp64", "cl_amd_fp64", "cl_amd_media_ops"},
                       true,      32768, 256};
  return {.target = cypress, .passes = {.verify = true}};
}

std::string canonical_ir(std::string_view text) {
  static const llvm::Regex ignored("( *;| #[0-9]|, !).*");
  // LLVM 22 drops a lifetime's size as it reads.
  static const llvm::Regex lifetime_size("(@llvm.lifetime.[a-z]+.p0\\()i64 [0-9]+, ");
  std::map<std::string, std::size_t> numbers;
  std::string result;
  for (const std::string_view raw : split(text, '\n')) {
    std::string line(trim(lifetime_size.sub("\\1", ignored.sub("", raw))));
    if (line.ends_with(':')) line.insert(0, "%");
    if (!line.empty()) result += number_values(line, numbers) + '\n';
  }
  return result;
}

PassResult run_pass(std::string_view pass, std::string_view body, std::string_view globals,
                    const Options& options) {
  llvm::LLVMContext context;
  llvm::SMDiagnostic problem;
  const std::string text = fmt::format(module_form, data_layout, triple, globals, body);
  const auto module = llvm::parseAssemblyString(text, problem, context);
  if (!module) return {problem.getMessage().str() + " in " + problem.getLineContents().str()};

  Unit unit{*module, options};
  if (pass != "find-kernels") (void)find_kernels(unit);
  if (const auto done = run_named(pass, unit); !done) return {done.error().message};

  PassResult result;
  llvm::raw_string_ostream faults(result.body);
  if (llvm::verifyModule(*module, &faults)) return result;
  result.body = body_of(*unit.kernels.at(0).function);
  llvm::raw_string_ostream(result.module) << *module;
  result.metadata = unit.kernels[0].metadata;
  return result;
}

} // namespace taiga::frontend
