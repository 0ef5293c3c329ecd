#include "frontend/il_calls.h"
#include "frontend/passes.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

namespace taiga::frontend {
namespace {

using namespace llvm;

MDNode* line_node(LLVMContext& context, unsigned line) {
  return MDNode::get(context,
                     ConstantAsMetadata::get(ConstantInt::get(Type::getInt32Ty(context), line)));
}

void fill_with_undefined(AllocaInst& variable, Instruction& start) {
  IRBuilder<> ir(start.getNextNode());
  ir.SetCurrentDebugLocation(start.getDebugLoc());
  Value* bits = call_pure_il(ir, "undefined", ir.getInt32Ty(), {});
  const DataLayout& layout = variable.getDataLayout();
  Type* type = variable.getAllocatedType();
  if (type->isAggregateType()) {
    ir.CreateMemSet(&variable, ir.CreateTrunc(bits, ir.getInt8Ty()), layout.getTypeAllocSize(type),
                    variable.getAlign());
    return;
  }
  Type* element = type->getScalarType();
  Value* resized = ir.CreateSExtOrTrunc(bits, ir.getIntNTy(layout.getTypeSizeInBits(element)));
  Value* value = ir.CreateBitOrPointerCast(resized, element);
  if (auto* vector = dyn_cast<FixedVectorType>(type))
    value = ir.CreateVectorSplat(vector->getNumElements(), value);
  ir.CreateAlignedStore(value, &variable, variable.getAlign());
}

/// The library's copies give back the event that they were given. This makes one for each call in
/// the source that is given none, so that the checker can tell what a wait is for.
void probe_copy(CallInst& call, unsigned& last_event) {
  SmallVector<Value*> operands(drop_end(call.args()));
  insert_probe(call, Probe::async_copy, operands);
  Instruction& after = *call.getNextNode();
  IRBuilder<> ir(&after);
  ir.SetCurrentDebugLocation(call.getDebugLoc());
  Value* given = call.getArgOperand(call.arg_size() - 1);
  Value* fresh = ir.CreateIntToPtr(ir.getInt32(++last_event), call.getType());
  Value* event = ir.CreateSelect(ir.CreateIsNull(given), fresh, given);
  call.replaceAllUsesWith(event);
  insert_probe(after, Probe::copied, {event});
}

void probe_wait(CallInst& call) {
  constexpr std::uint64_t most_events = 64;
  const auto* count = dyn_cast<ConstantInt>(call.getArgOperand(0));
  if (count == nullptr || count->getValue().ugt(most_events))
    return insert_probe(call, Probe::wait);
  IRBuilder<> ir(&call);
  for (unsigned i = 0; i < count->getZExtValue(); ++i) {
    Value* element = ir.CreateConstGEP1_32(ir.getPtrTy(), call.getArgOperand(1), i);
    insert_probe(call, Probe::wait_for, {ir.CreateLoad(ir.getPtrTy(), element)});
  }
}

void probe_group_function(CallInst& call, unsigned& last_event) {
  if (!call.getCalledFunction()->isDeclaration()) return;
  const std::string name = source_name(call.getCalledFunction()->getName());
  if (name == "wait_group_events" && call.arg_size() == 2) probe_wait(call);
  if ((name == "async_work_group_copy" && call.arg_size() == 4) ||
      (name == "async_work_group_strided_copy" && call.arg_size() == 5))
    probe_copy(call, last_event);
}

} // namespace

Result<> mark_variables(Unit& unit) {
  if (!unit.options.check) return {};
  LLVMContext& context = unit.module.getContext();
  for (GlobalVariable& global : unit.module.globals())
    global.setMetadata(declared_metadata, line_node(context, 0));
  unsigned last_event = 0;
  for (Function& function : unit.module) {
    for (Instruction& instruction : make_early_inc_range(instructions(function))) {
      auto* call = dyn_cast<CallInst>(&instruction);
      if (call == nullptr || call->getCalledFunction() == nullptr) continue;
      probe_group_function(*call, last_event);
      if (call->getIntrinsicID() != Intrinsic::lifetime_start || !call->getDebugLoc()) continue;
      if (auto* variable = dyn_cast<AllocaInst>(call->getArgOperand(call->arg_size() - 1))) {
        variable->setMetadata(declared_metadata, line_node(context, call->getDebugLoc().getLine()));
        fill_with_undefined(*variable, *call);
      }
    }
  }
  return {};
}

} // namespace taiga::frontend
