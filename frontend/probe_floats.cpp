#include "frontend/il_calls.h"
#include "frontend/passes.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

namespace taiga::frontend {
namespace {

using namespace llvm;

struct Operation {
  Instruction* at;
  Arithmetic arithmetic;
  bool mixes_components = false;
};

bool is_real(const Value* value) {
  const Type* type = value->getType()->getScalarType();
  return type->isFloatTy() || type->isDoubleTy();
}

unsigned components_of(const Value* value) {
  const auto* vector = dyn_cast<FixedVectorType>(value->getType());
  return vector != nullptr ? vector->getNumElements() : 1;
}

std::optional<Operation> as_builtin(CallInst& call) {
  if (call.getIntrinsicID() == Intrinsic::fmuladd) return {{&call, Arithmetic::multiply_add}};
  const Function* callee = call.getCalledFunction();
  if (callee == nullptr || !callee->hasFnAttribute(library_attribute)) return {};
  const std::string whole_name = source_name(callee->getName());
  StringRef name = whole_name;
  // These only move data.
  if (name.starts_with("shuffle") || name.starts_with("read_image") || name.starts_with("atom"))
    return {};
  for (const StringRef prefix : {"native_", "half_", "fast_"})
    name.consume_front(prefix);
  const auto arithmetic = StringSwitch<Arithmetic>(name)
                              .Case("mad", Arithmetic::multiply_add)
                              .Case("fma", Arithmetic::multiply_add)
                              .Case("divide", Arithmetic::divide)
                              .Case("recip", Arithmetic::reciprocal)
                              .StartsWith("convert_float", Arithmetic::narrow)
                              .Case("exp", Arithmetic::exp)
                              .Case("exp2", Arithmetic::exp2)
                              .Case("exp10", Arithmetic::exp10)
                              .StartsWith("pow", Arithmetic::pow)
                              .Case("ldexp", Arithmetic::ldexp)
                              .Default(Arithmetic::other);
  return {{&call, arithmetic, components_of(&call) == 1 || name == "cross" || name == "normalize"}};
}

std::optional<Operation> as_operation(Instruction& at) {
  if (!is_real(&at) || none_of(at.operand_values(), is_real)) return {};
  switch (at.getOpcode()) {
  case Instruction::FAdd: return {{&at, Arithmetic::add}};
  case Instruction::FSub: return {{&at, Arithmetic::subtract}};
  case Instruction::FMul: return {{&at, Arithmetic::multiply}};
  case Instruction::FDiv: return {{&at, Arithmetic::divide}};
  case Instruction::FPTrunc: return {{&at, Arithmetic::narrow}};
  case Instruction::Call: return as_builtin(cast<CallInst>(at));
  default: return {};
  }
}

void announce(const Operation& operation) {
  Instruction& at = *operation.at;
  Instruction& next = *at.getNextNode();
  IRBuilder<> ir(&next);
  ir.SetCurrentDebugLocation(at.getDebugLoc());
  const auto probe = [&](Probe kind, Value* value, unsigned component) {
    if (value->getType()->isVectorTy()) value = ir.CreateExtractElement(value, component);
    if (!is_real(value)) value = ir.CreateSIToFP(value, ir.getFloatTy());
    const unsigned width = value->getType()->getScalarSizeInBits();
    Value* bits = ir.CreateBitCast(value, ir.getIntNTy(width));
    Value* high = width == 64 ? ir.CreateLShr(bits, 32) : ir.getInt32(0);
    insert_probe(next, kind,
                 {bits, high, ir.getInt32(width), ir.getInt32(unsigned(operation.arithmetic))});
    next.getPrevNode()->setDebugLoc(at.getDebugLoc());
  };
  for (unsigned component = 0; component < components_of(&at); ++component) {
    for (Value* operand : at.operand_values()) {
      if (!is_real(operand) && !operand->getType()->isIntOrIntVectorTy()) continue;
      const unsigned count = components_of(operand);
      for (unsigned i = 0; i < count; ++i)
        if (operation.mixes_components || count == 1 || i == component)
          probe(Probe::operand, operand, i);
    }
    probe(Probe::result, &at, component);
  }
}

} // namespace

Result<> probe_floats(Unit& unit) {
  if (!unit.options.check || !unit.options.check_floats) return {};
  std::vector<Operation> operations;
  for (Function& function : unit.module)
    if (!function.hasFnAttribute(library_attribute))
      for (Instruction& instruction : instructions(function))
        if (const auto operation = as_operation(instruction)) operations.push_back(*operation);
  for (const Operation& operation : operations)
    announce(operation);
  return {};
}

} // namespace taiga::frontend
