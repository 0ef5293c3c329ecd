#pragma once

#include "support/llvm_versions.h"

#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <map>
#include <vector>

namespace clang {
class Preprocessor;
class Token;
} // namespace clang

namespace taiga::frontend {

/// OpenCL C refuses a `uint` scalar beside an `int4`, since its rank is the greater. AMD's compiler
/// converted it, and AMD's own samples rely on that. Clang has no switch for this, so one parse
/// learns from its errors where casts are lacking, and the next gets them among its tokens.
class ScalarCasts {
public:
  void begin_parse();
  /// For each token on its way from the preprocessor to the parser.
  void on_token(const clang::Token& token, clang::Preprocessor& preprocessor);
  /// Warns of each cast that was inserted.
  void end_parse(clang::DiagnosticsEngine& diagnostics) const;

  /// Plans a cast of the expression, for the parses that follow.
  void add(clang::SourceRange expression, const std::string& type);
  bool has_new_casts() const { return has_new_casts_; }

private:
  /// What to insert behind one token of the source.
  struct Insertion {
    unsigned closed = 0;             ///< Parentheses, of the casts that end with this token.
    std::vector<std::string> opened; ///< The types of those that start behind it, innermost first.
    clang::SourceLocation next;      ///< Of the token that those start with.
  };

  std::map<clang::SourceLocation, Insertion> insertions_;
  std::vector<clang::SourceLocation> tokens_;
  bool has_new_casts_ = false;
};

/// Prints diagnostics as Clang does. Where a scalar outranks a vector it says which cast to add,
/// and if only their signs differ it plans that cast.
class CastingPrinter : public clang::TextDiagnosticPrinter {
public:
  CastingPrinter(llvm::raw_ostream& log, clang::DiagnosticOptions& options, ScalarCasts& casts)
      : TextDiagnosticPrinter(log, llvm_versions::diagnostic_options(options)), log_(log),
        options_(options), casts_(casts) {}

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic& diagnostic) override;

  /// Errors that the next parse will not have must not count towards this engine's limit.
  void watch(clang::DiagnosticsEngine& engine) { engine_ = &engine; }

private:
  llvm::raw_ostream& log_;
  clang::DiagnosticOptions& options_;
  ScalarCasts& casts_;
  clang::DiagnosticsEngine* engine_ = nullptr;
};

} // namespace taiga::frontend
