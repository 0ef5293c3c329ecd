#include "frontend/parser/adjust_functions.h"
#include "support/llvm_versions.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/Expr.h>

namespace taiga::frontend {
namespace {

using namespace clang;

bool is_unsafe_divisor(const APValue& value) {
  if (value.isInt()) return value.getInt().isZero() || value.getInt().isAllOnes();
  for (unsigned lane = 0; value.isVector() && lane < value.getVectorLength(); ++lane)
    if (is_unsafe_divisor(value.getVectorElt(lane))) return true;
  return false;
}

/// The code generator folds `12 / 0` and `(int)1e30f` to poison, and with them every constant
/// expression and vector that they are part of. This sends such operands through a temporary, so
/// that the operation is still there for the pass define-behavior.
class PoisonPreventer {
public:
  explicit PoisonPreventer(ASTContext& ast) : ast_(ast) {}

  void visit(Stmt& statement) {
    for (Stmt* child : statement.children())
      if (child != nullptr) visit(*child);
    if (auto* binary = dyn_cast<BinaryOperator>(&statement); binary && may_divide_badly(*binary))
      binary->setRHS(through_temporary(*binary->getRHS()));
    if (auto* cast = dyn_cast<CastExpr>(&statement); cast && converts_out_of_range(*cast))
      cast->setSubExpr(through_temporary(*cast->getSubExpr()));
  }

private:
  APValue constant_value(const Expr& expression) const {
    Expr::EvalResult result;
    return expression.EvaluateAsRValue(result, ast_) ? result.Val : APValue();
  }

  bool may_divide_badly(const BinaryOperator& binary) const {
    const bool divides = binary.getOpcode() == BO_Div || binary.getOpcode() == BO_Rem;
    return divides && is_unsafe_divisor(constant_value(*binary.getRHS()));
  }

  bool converts_out_of_range(const CastExpr& cast) const {
    if (cast.getCastKind() != CK_FloatingToIntegral) return false;
    const APValue value = constant_value(*cast.getSubExpr());
    if (!value.isFloat()) return false;
    const QualType type = cast.getType();
    llvm::APSInt integer(ast_.getIntWidth(type), type->isUnsignedIntegerOrEnumerationType());
    bool is_exact = false;
    return value.getFloat().convertToInteger(integer, llvm::RoundingMode::TowardZero, &is_exact) ==
           llvm::APFloat::opInvalidOp;
  }

  Expr* through_temporary(Expr& value) const {
    const QualType type = value.getType();
    const QualType private_type = ast_.getAddrSpaceQualType(type, LangAS::opencl_private);
    auto* temporary =
        new (ast_) CompoundLiteralExpr(value.getBeginLoc(), ast_.getTrivialTypeSourceInfo(type),
                                       private_type, VK_LValue, &value, false);
    return ImplicitCastExpr::Create(ast_, type, CK_LValueToRValue, temporary, nullptr, VK_PRValue,
                                    {});
  }

  ASTContext& ast_;
};

/// C demands that `(int*)(bytes + i)` be aligned for an int. Clang 22 assumes only what it knows of
/// the array, which would split the access and hide a misaligned one from the checker. It does not
/// look through a unary plus.
void trust_pointer_casts(Stmt& statement, ASTContext& ast) {
  for (Stmt* child : statement.children())
    if (child != nullptr) trust_pointer_casts(*child, ast);
  auto* cast = dyn_cast<CStyleCastExpr>(&statement);
  if (cast == nullptr || cast->getCastKind() != CK_BitCast) return;
  Expr* pointer = cast->getSubExpr();
  if (!pointer->getType()->isPointerType() || !isa<BinaryOperator>(pointer->IgnoreParens())) return;
  cast->setSubExpr(UnaryOperator::Create(ast, pointer, UO_Plus, pointer->getType(), VK_PRValue,
                                         OK_Ordinary, pointer->getBeginLoc(),
                                         /*CanOverflow=*/false, {}));
}

class FunctionAdjuster : public ASTConsumer {
  bool HandleTopLevelDecl(DeclGroupRef group) override {
    for (Decl* declaration : group)
      if (auto* function = dyn_cast<FunctionDecl>(declaration)) adjust(*function);
    return true;
  }

  static void adjust(FunctionDecl& function) {
    ASTContext& ast = function.getASTContext();
    if (ast.getDiagnostics().hasErrorOccurred()) return;
    // Everything is inlined anyway, and a noinline inline function would get no body.
    function.dropAttr<NoInlineAttr>();
    // The tools need the lines of every function.
    function.dropAttr<NoDebugAttr>();
    // An inline function gets no code unless it is called, but the host calls kernels. As a weak
    // one it may still stand in a header that several objects include.
    if (function.hasAttr<llvm_versions::KernelAttr>() && function.isInlined()) {
      function.setInlineSpecified(false);
      function.addAttr(WeakAttr::CreateImplicit(ast));
    }
    if (!function.doesThisDeclarationHaveABody()) return;
    PoisonPreventer(ast).visit(*function.getBody());
    trust_pointer_casts(*function.getBody(), ast);
  }
};

} // namespace

std::unique_ptr<clang::ASTConsumer> make_function_adjuster() {
  return std::make_unique<FunctionAdjuster>();
}

} // namespace taiga::frontend
