#include "frontend/passes.h"
#include "support/files.h"

#include <clang/Basic/TargetInfo.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <clang/Sema/Lookup.h>
#include <clang/Sema/Sema.h>
#include <fmt/format.h>
#include <llvm/IR/Module.h>

namespace taiga::frontend {
namespace {

/// Clang's opencl-c-base.h and builtins/prelude.h. The cache knows them by the library's stamp.
std::string own_headers() { return installed_path("share/taiga/include"); }

/// How built-in functions are declared. The header takes longer to read than most kernels take to
/// build, but on demand they are hidden by any overload that the program adds.
enum class Builtins : std::uint8_t { on_demand, from_header };

bool overloads_builtin(const clang::ASTContext& ast) {
  return llvm::any_of(ast.getTranslationUnitDecl()->decls(), [&](const clang::Decl* declaration) {
    const auto* function = llvm::dyn_cast<clang::FunctionDecl>(declaration);
    return function != nullptr && function->hasAttr<clang::OverloadableAttr>() &&
           !ast.getSourceManager().isInSystemHeader(function->getLocation()) &&
           llvm::sys::fs::exists(builtin_file(function->getName()));
  });
}

/// Notes where the preprocessor looked in vain, since a file put there would change the result.
class WatchedDisk : public llvm::vfs::ProxyFileSystem {
public:
  explicit WatchedDisk(Report& report)
      : ProxyFileSystem(llvm::vfs::getRealFileSystem()), report_(report) {}

  llvm::ErrorOr<llvm::vfs::Status> status(const llvm::Twine& path) override {
    auto status = ProxyFileSystem::status(path);
    if (!status) report_.absent_paths.push_back(path.str());
    return status;
  }

  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>>
  openFileForRead(const llvm::Twine& path) override {
    auto file = ProxyFileSystem::openFileForRead(path);
    if (!file) report_.absent_paths.push_back(path.str());
    return file;
  }

  /// The application's directory may have been deleted, which the overlay does not expect.
  llvm::ErrorOr<std::string> getCurrentWorkingDirectory() const override {
    const auto directory = ProxyFileSystem::getCurrentWorkingDirectory();
    return directory ? *directory : std::string("/proc/self/cwd");
  }

private:
  Report& report_;
};

llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> file_system(const Source& source, Report& report) {
  auto files = llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(new WatchedDisk(report));
  auto memory = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  files->pushOverlay(memory);
  memory->addFile(source.main.name, 0, llvm::MemoryBuffer::getMemBuffer(source.main.text));
  for (const File& header : source.headers)
    memory->addFile(header.name, 0, llvm::MemoryBuffer::getMemBuffer(header.text));
  return files;
}

std::vector<std::string> command_line(const Source& source, const Options& options,
                                      Builtins builtins) {
  const Target& target = options.target;
  std::vector<std::string> words = {
      "-triple", triple, "-x", "cl",
      // Clang's 1.1 refuses `static` and `!` on floats, which compilers of the time accepted.
      "-cl-std=CL1.2", "-U__OPENCL_C_VERSION__",
      fmt::format("-D__OPENCL_C_VERSION__={}", options.language_version),
      fmt::format("-cl-ext=-all,+{}", fmt::join(target.extensions, ",+")),
      "-finclude-default-header", "-nostdsysteminc", "-nobuiltininc", "-internal-isystem",
      own_headers(), "-include", own_headers() + "/prelude.h",
      // At -O0 Clang would drop the bodies of plain inline functions. No optimiser runs here.
      "-O2", "-cl-kernel-arg-info", "-fpreserve-vec3-type", "-fno-builtin",
      // Kernels reinterpret memory freely, and the vendors' compilers let them.
      "-relaxed-aliasing", "-fdenormal-fp-math-f32=preserve-sign,preserve-sign",
      "-debug-info-kind=line-tables-only", "-fdebug-compilation-dir=.", "-ferror-limit", "20",
      // Errors since Clang 15 and 16, in code that compilers of the time accepted.
      "-Wno-error=int-conversion", "-Wno-error=implicit-int", "-U__NVPTX__", "-U__PTX__",
      "-U__ELF__", "-D__IMAGE_SUPPORT__", "-D__GPU__",
      fmt::format("-D__OPENCL_VERSION__={}", target.opencl_version)};
  if (builtins == Builtins::on_demand) words.emplace_back("-fdeclare-opencl-builtins");
  if (llvm::all_of(target.name, llvm::isAlnum)) words.push_back("-D__" + target.name + "__");
  for (const std::string& extension : target.extensions)
    words.push_back("-D" + extension);
  if (!target.has_fp64) words.emplace_back("-cl-single-precision-constant");
  if (target.has_fp64) words.insert(words.end(), {"-DFP_FAST_FMA", "-DFP_FAST_FMAF"});
  // The given headers lie over the current directory, and come before all others.
  if (!source.headers.empty()) words.emplace_back("-I.");
  words.insert(words.end(), options.clang_arguments.begin(), options.clang_arguments.end());
  words.emplace_back("-I.");
  return words;
}

class ClockWatcher : public clang::PPCallbacks {
public:
  explicit ClockWatcher(Report& report) : report_(report) {}

  void MacroExpands(const clang::Token& name, const clang::MacroDefinition&, clang::SourceRange,
                    const clang::MacroArgs*) override {
    const llvm::StringRef text = name.getIdentifierInfo()->getName();
    report_.uses_clock |= text == "__DATE__" || text == "__TIME__" || text == "__TIMESTAMP__";
  }

private:
  Report& report_;
};

/// Before OpenCL C 1.2, `0.5` is a float until the source asks for doubles. Naming the type counts
/// as asking, since code that was written for 1.2 has no pragma.
class DoubleWatcher : public clang::PPCallbacks {
public:
  explicit DoubleWatcher(clang::CompilerInstance& clang)
      : clang_(clang), language_(clang.getLangOpts()) {
    language_.SinglePrecisionConstants = true;
    clang.getPreprocessor().setTokenWatcher([this](const clang::Token& token) {
      if (token.isOneOf(clang::tok::kw_double, clang::tok::identifier) &&
          token.getIdentifierInfo()->getName().rtrim("123468") == "double" &&
          !clang_.getSourceManager().isInSystemHeader(token.getLocation()))
        language_.SinglePrecisionConstants = false;
    });
  }

  void PragmaOpenCLExtension(clang::SourceLocation where, const clang::IdentifierInfo* name,
                             clang::SourceLocation, unsigned enabled) override {
    if (enabled == 1 && name->getName().ends_with("_fp64") &&
        !clang_.getSourceManager().isInSystemHeader(where))
      language_.SinglePrecisionConstants = false;
  }

private:
  clang::CompilerInstance& clang_;
  clang::LangOptions& language_;
};

/// cl_amd_popcnt. A declaration in the prelude would clash with programs that define their own.
class PopcntAlias : public clang::ExternalSemaSource {
  bool LookupUnqualified(clang::LookupResult& result, clang::Scope* scope) override {
    const clang::IdentifierInfo* name = result.getLookupName().getAsIdentifierInfo();
    if (name == nullptr || !name->isStr("popcnt") || result.isForRedeclaration()) return false;
    clang::Sema& sema = result.getSema();
    result.setLookupName(sema.getPreprocessor().getIdentifierInfo("popcount"));
    return sema.LookupName(result, scope, true);
  }
};

/// Everything is inlined anyway, and Clang would give a noinline inline function no body.
class DropNoinline : public clang::ASTConsumer {
  bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
    for (clang::Decl* declaration : group)
      declaration->dropAttr<clang::NoInlineAttr>();
    return true;
  }
};

/// Clang's own EmitLLVMOnlyAction would link all of LLVM's code generators into the helper.
class Generate : public clang::ASTFrontendAction {
public:
  Generate(const Options& options, llvm::LLVMContext& context, Report& report)
      : options_(options), context_(context), report_(report) {}

  std::unique_ptr<llvm::Module> take_module() { return std::move(module_); }
  bool needs_header() const { return needs_header_; }

private:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& clang,
                                                        llvm::StringRef name) override {
    generator_ = clang::CreateLLVMCodeGen(
        clang.getDiagnostics(), name, &clang.getVirtualFileSystem(), clang.getHeaderSearchOpts(),
        clang.getPreprocessorOpts(), clang.getCodeGenOpts(), context_);
    std::vector<std::unique_ptr<clang::ASTConsumer>> consumers;
    consumers.push_back(std::make_unique<DropNoinline>());
    consumers.emplace_back(generator_);
    return std::make_unique<clang::MultiplexConsumer>(std::move(consumers));
  }

  void ExecuteAction() override {
    clang::CompilerInstance& clang = getCompilerInstance();
    clang.createSema(clang::TU_Complete, nullptr);
    clang.getSema().addExternalSource(new PopcntAlias);
    for (const std::string& extension : options_.target.extensions) {
      clang.getSema().getOpenCLOptions().support(extension);
      clang.getSema().getOpenCLOptions().acceptsPragma(extension);
    }
    clang.getPreprocessor().addPPCallbacks(std::make_unique<ClockWatcher>(report_));
    if (options_.language_version < 120 && !clang.getLangOpts().SinglePrecisionConstants)
      clang.getPreprocessor().addPPCallbacks(std::make_unique<DoubleWatcher>(clang));
    ASTFrontendAction::ExecuteAction();
    needs_header_ = overloads_builtin(clang.getASTContext());
    module_.reset(generator_->ReleaseModule());
  }

  const Options& options_;
  llvm::LLVMContext& context_;
  Report& report_;
  clang::CodeGenerator* generator_ = nullptr;
  std::unique_ptr<llvm::Module> module_;
  bool needs_header_ = false;
};

void record_included_files(const clang::SourceManager& files, const Source& source,
                           Report& report) {
  for (const auto& [entry, content] : make_range(files.fileinfo_begin(), files.fileinfo_end())) {
    const auto text = content->getBufferDataIfLoaded();
    const auto is_this = [&](const File& given) { return given.text.data() == text->data(); };
    if (text && !is_this(source.main) && llvm::none_of(source.headers, is_this) &&
        !entry.getName().starts_with(own_headers()))
      report.included.push_back({entry.getName().str(), text->str()});
  }
  std::ranges::sort(report.included, {}, &File::name);
}

std::unique_ptr<llvm::Module> run_clang(const Source& source, const Options& options,
                                        Builtins builtins, llvm::LLVMContext& context,
                                        Report& report) {
  const std::vector<std::string> words = command_line(source, options, builtins);
  std::vector<const char*> arguments;
  for (const std::string& word : words)
    arguments.push_back(word.c_str());

  llvm::raw_string_ostream log(report.log);
  clang::CompilerInstance clang;
  clang::TextDiagnosticPrinter printer(log, &clang.getDiagnosticOpts());
  clang::DiagnosticsEngine early(new clang::DiagnosticIDs, new clang::DiagnosticOptions, &printer,
                                 false);
  if (!clang::CompilerInvocation::CreateFromArgs(clang.getInvocation(), arguments, early))
    return nullptr;
  clang.getFrontendOpts().Inputs = {{source.main.name, clang::Language::OpenCL}};
  clang.createDiagnostics(&printer, false);
  clang.setVerboseOutputStream(log);
  clang.createFileManager(file_system(source, report));

  Generate action(options, context, report);
  const bool succeeded = clang.ExecuteAction(action);
  if (builtins == Builtins::on_demand && action.needs_header()) {
    report = {};
    return run_clang(source, options, Builtins::from_header, context, report);
  }
  if (!succeeded) return nullptr;
  record_included_files(clang.getSourceManager(), source, report);
  return action.take_module();
}

} // namespace

std::unique_ptr<llvm::Module> parse(const Source& source, const Options& options,
                                    llvm::LLVMContext& context, Report& report) {
  // On a last line that has no end, Clang finds each column by searching back to its start. Sources
  // that a macro turned into a string are all one line.
  Source ended = source;
  if (!ended.main.text.ends_with('\n')) ended.main.text += '\n';
  auto module = run_clang(ended, options, Builtins::on_demand, context, report);
  if (!module) return nullptr;
  module->setDataLayout(data_layout);
  // C99 says that a plain inline function is defined elsewhere. Kernels do not mean that.
  for (llvm::Function& function : *module)
    if (function.hasAvailableExternallyLinkage())
      function.setLinkage(llvm::GlobalValue::WeakAnyLinkage);
  return module;
}

} // namespace taiga::frontend
