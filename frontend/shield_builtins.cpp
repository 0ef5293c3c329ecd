#include "frontend/il_calls.h"
#include "frontend/passes.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

namespace taiga::frontend {
namespace {

using namespace llvm;

/// Whether an operand could decide a branch or an address in it.
bool branches_or_loads(const Function& function) {
  const auto may_load = [](const Instruction& instruction) {
    const auto* call = dyn_cast<CallInst>(&instruction);
    return call != nullptr ? branches_or_loads(*call->getCalledFunction())
                           : isa<LoadInst>(instruction);
  };
  return function.size() > 1 || any_of(instructions(function), may_load);
}

bool is_number(const Value* value) {
  return value->getType()->isIntOrIntVectorTy() || value->getType()->isFPOrFPVectorTy();
}

bool needs_shield(const CallInst& call) {
  const Function* callee = call.getCalledFunction();
  if (callee == nullptr || !callee->hasFnAttribute(library_attribute) || !is_number(&call))
    return false;
  const std::string name = source_name(callee->getName());
  // These take a dimension or a mask, or move data instead of computing.
  for (const std::string_view other :
       {"get_", "shuffle", "vload", "read_image", "atom", "work_group_"})
    if (name.starts_with(other)) return false;
  return branches_or_loads(*callee);
}

class Shield {
public:
  explicit Shield(CallInst& call) : call_(call), ir_(call.getNextNode()) {
    ir_.SetCurrentDebugLocation(call.getDebugLoc());
  }

  void build() {
    const SmallVector<Use*> uses(make_pointer_range(call_.uses()));

    Value* result = &call_;
    if (const unsigned lanes = lanes_of(&call_)) {
      for (unsigned lane = 0; lane < lanes; ++lane)
        result = ir_.CreateInsertElement(
            result, tainted(ir_.CreateExtractElement(&call_, lane), lane), lane);
    } else {
      result = tainted(&call_, std::nullopt);
    }
    for (Use* use : uses)
      use->set(result);
    insert_probe(call_, Probe::enter_library);
    insert_probe(*call_.getNextNode(), Probe::leave_library);
  }

private:
  static unsigned lanes_of(const Value* value) {
    const auto* vector = dyn_cast<FixedVectorType>(value->getType());
    return vector != nullptr ? vector->getNumElements() : 0;
  }

  Value* bits_of(Value* scalar) {
    return ir_.CreateBitCast(scalar, ir_.getIntNTy(scalar->getType()->getScalarSizeInBits()));
  }

  /// A word that has undefined bits if an operand has any in that lane, or else in any lane.
  Value* sum_of_operands(std::optional<unsigned> lane) {
    Value* sum = ir_.getInt32(0);
    const auto add = [&](Value* scalar) {
      Value* bits = bits_of(scalar);
      if (bits->getType()->isIntegerTy(64)) bits = ir_.CreateXor(bits, ir_.CreateLShr(bits, 32));
      sum = ir_.CreateAdd(sum, ir_.CreateZExtOrTrunc(bits, ir_.getInt32Ty()));
    };
    for (Value* operand : make_filter_range(call_.args(), is_number)) {
      if (lanes_of(operand) == 0) add(operand);
      for (unsigned i = 0; i < lanes_of(operand); ++i)
        if (lane.value_or(i) == i) add(ir_.CreateExtractElement(operand, i));
    }
    return sum;
  }

  /// The same value. No optimiser knows that the factor is zero, and the checker does not look.
  Value* tainted(Value* scalar, std::optional<unsigned> lane) {
    Value* group_size = read_cb0(ir_, il::cb0::group_size);
    Value* unused_lane = ir_.CreateExtractElement(group_size, 3);
    Value* zero =
        call_pure_il(ir_, "umul_high", ir_.getInt32Ty(), {sum_of_operands(lane), unused_lane});
    Value* bits = bits_of(scalar);
    return ir_.CreateBitCast(ir_.CreateXor(bits, ir_.CreateSExtOrTrunc(zero, bits->getType())),
                             scalar->getType());
  }

  CallInst& call_;
  IRBuilder<> ir_;
};

} // namespace

Result<> shield_builtins(Unit& unit) {
  if (!unit.options.check) return {};
  std::vector<CallInst*> calls;
  for (Function& function : unit.module)
    if (!function.hasFnAttribute(library_attribute))
      for (Instruction& instruction : instructions(function))
        if (auto* call = dyn_cast<CallInst>(&instruction); call != nullptr && needs_shield(*call))
          calls.push_back(call);
  for (CallInst* call : calls)
    Shield(*call).build();
  return {};
}

} // namespace taiga::frontend
