#include "frontend/parser/parse.h"

#include "frontend/conventions.h"
#include "frontend/parser/adjust_functions.h"
#include "frontend/parser/builtin_names.h"
#include "frontend/parser/command_line.h"
#include "frontend/parser/dependencies.h"
#include "frontend/parser/float_literals.h"
#include "frontend/parser/scalar_casts.h"
#include "frontend/parser/unwrap_kernels.h"
#include "support/llvm_versions.h"

#include <clang/Basic/TargetInfo.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Sema.h>
#include <llvm/IR/Module.h>

namespace taiga::frontend {
namespace {

/// An error hides those in the expressions around it, so each parse uncovers one more level.
constexpr unsigned max_parses = 32;

/// What the parses of a source have shown it to need. Most sources need none of it, and one parse.
struct Accommodations {
  Builtins builtins = Builtins::on_demand;
  NameClashes clashes;
  ScalarCasts casts;
};

/// Clang's own EmitLLVMOnlyAction would link all of LLVM's code generators into the helper.
class EmitModuleAction : public clang::ASTFrontendAction {
public:
  EmitModuleAction(const Source& source, const Options& options, Accommodations& accommodations,
                   llvm::LLVMContext& context, Report& report)
      : source_(source), options_(options), accommodations_(accommodations), context_(context),
        report_(report) {}

  std::unique_ptr<llvm::Module> take_module() { return std::move(module_); }

private:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& clang,
                                                        llvm::StringRef name) override {
    std::unique_ptr<clang::CodeGenerator> generator(clang::CreateLLVMCodeGen(
        clang.getDiagnostics(), name, &clang.getVirtualFileSystem(), clang.getHeaderSearchOpts(),
        clang.getPreprocessorOpts(), clang.getCodeGenOpts(), context_));
    generator_ = generator.get();
    std::vector<std::unique_ptr<clang::ASTConsumer>> consumers;
    consumers.push_back(make_optional_names(options_.language_version, accommodations_.clashes));
    consumers.push_back(make_function_adjuster());
    consumers.push_back(std::move(generator));
    return std::make_unique<clang::MultiplexConsumer>(std::move(consumers));
  }

  void ExecuteAction() override {
    clang::CompilerInstance& clang = getCompilerInstance();
    clang.createSema(clang::TU_Complete, nullptr);
    declare_extensions(clang.getSema().getOpenCLOptions());
    if (!source_.shown_name.empty()) show_name(clang.getSourceManager());
    watch_clock_macros(clang.getPreprocessor(), report_);
    watch_tokens(clang);

    accommodations_.casts.begin_parse();
    ASTFrontendAction::ExecuteAction();
    accommodations_.casts.end_parse(clang.getDiagnostics());
    if (accommodations_.builtins == Builtins::on_demand)
      accommodations_.clashes = find_name_clashes(clang.getASTContext());
    module_ = std::unique_ptr<llvm::Module>(generator_->ReleaseModule());
  }

  void declare_extensions(clang::OpenCLOptions& language) const {
    for (const std::string& extension : options_.target.extensions) {
      language.support(extension);
      language.acceptsPragma(extension);
    }
  }

  /// Acts as a `#line` directive on the first line, which numbers the second.
  void show_name(clang::SourceManager& files) const {
    const clang::SourceLocation start = files.getLocForStartOfFile(files.getMainFileID());
    const int name = int(files.getLineTableFilenameID(source_.shown_name));
    files.AddLineNote(start, 2, name, false, false, clang::SrcMgr::C_User);
  }

  void watch_tokens(clang::CompilerInstance& clang) {
    clang::Preprocessor& preprocessor = clang.getPreprocessor();
    FloatLiterals* literals = nullptr;
    if (options_.language_version < 120 && !clang.getLangOpts().SinglePrecisionConstants) {
      auto owned = std::make_unique<FloatLiterals>(clang.getLangOpts(), clang.getSourceManager());
      literals = owned.get();
      preprocessor.addPPCallbacks(std::move(owned));
    }
    preprocessor.setTokenWatcher([this, literals, &preprocessor](const clang::Token& token) {
      if (literals != nullptr) literals->on_token(token);
      accommodations_.casts.on_token(token, preprocessor);
    });
  }

  const Source& source_;
  const Options& options_;
  Accommodations& accommodations_;
  llvm::LLVMContext& context_;
  Report& report_;
  clang::CodeGenerator* generator_ = nullptr;
  std::unique_ptr<llvm::Module> module_;
};

std::unique_ptr<llvm::Module> run_clang(const Source& source, const Options& options,
                                        Accommodations& accommodations, llvm::LLVMContext& context,
                                        Report& report) {
  const std::vector<std::string> words = command_line(source, options, accommodations.builtins);
  std::vector<const char*> arguments;
  for (const std::string& word : words)
    arguments.push_back(word.c_str());

  llvm::raw_string_ostream log(report.log);
  clang::CompilerInstance clang;
  CastingPrinter printer(log, clang.getDiagnosticOpts(), accommodations.casts);
  clang::DiagnosticsEngine of_arguments(
      new clang::DiagnosticIDs, llvm_versions::diagnostic_options(clang.getDiagnosticOpts()),
      &printer, false);
  if (!clang::CompilerInvocation::CreateFromArgs(clang.getInvocation(), arguments, of_arguments))
    return nullptr;
  clang.getFrontendOpts().Inputs = {{source.main.name, clang::Language::OpenCL}};
  llvm_versions::preserve_3_vectors(clang);
  llvm_versions::create_files_and_diagnostics(clang, make_file_system(source, report), printer);
  printer.watch(clang.getDiagnostics());
  clang.setVerboseOutputStream(log);

  EmitModuleAction action(source, options, accommodations, context, report);
  if (!clang.ExecuteAction(action)) return nullptr;
  record_included_files(clang.getSourceManager(), source, report);
  return action.take_module();
}

/// Whether another parse would differ from the last.
bool prepare_next_parse(Accommodations& accommodations) {
  const NameClashes& clashes = accommodations.clashes;
  const bool needs_header = clashes.has_others || !clashes.overloaded.empty();
  if (!needs_header || accommodations.builtins == Builtins::from_header)
    return accommodations.casts.has_new_casts();
  accommodations.builtins = Builtins::from_header;
  accommodations.casts = {}; // The header moves all locations.
  return true;
}

} // namespace

std::unique_ptr<llvm::Module> parse(const Source& source, const Options& options,
                                    llvm::LLVMContext& context, Report& report) {
  // On a last line that has no end, Clang finds each column by searching back to its start. Sources
  // that a macro turned into a string are all one line.
  Source ended = source;
  if (!ended.main.text.ends_with('\n')) ended.main.text += '\n';

  Accommodations accommodations;
  auto module = run_clang(ended, options, accommodations, context, report);
  for (unsigned parses = 1; parses < max_parses && prepare_next_parse(accommodations); ++parses) {
    report = {};
    module = run_clang(ended, options, accommodations, context, report);
  }
  if (!module) return nullptr;

  module->setDataLayout(data_layout);
  unwrap_kernels(*module);
  // C99 says that a plain inline function is defined elsewhere. Kernels do not mean that.
  for (llvm::Function& function : *module)
    if (function.hasAvailableExternallyLinkage())
      function.setLinkage(llvm::GlobalValue::WeakAnyLinkage);
  return module;
}

} // namespace taiga::frontend
