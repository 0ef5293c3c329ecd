#include "frontend/il_calls.h"
#include "frontend/passes.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

namespace taiga::frontend {
namespace {

void copy_struct_argument(llvm::Argument& argument, const il::Argument& description) {
  llvm::Function& function = *argument.getParent();
  llvm::IRBuilder<> ir(&*function.getEntryBlock().begin());
  const unsigned words = llvm::divideCeil(description.element_count, 4);
  llvm::AllocaInst* copy = ir.CreateAlloca(llvm::ArrayType::get(ir.getInt32Ty(), words));
  copy->setAlignment(std::max(argument.getParamAlign().valueOrOne(), llvm::Align(4)));
  argument.replaceAllUsesWith(copy);
  for (unsigned word = 0; word < words; ++word) {
    llvm::Value* offset = ir.getInt32(description.offset + 4 * word);
    llvm::Value* value = call_pure_il(ir, "cb1", ir.getInt32Ty(), offset);
    ir.CreateStore(value, ir.CreateConstGEP1_32(ir.getInt32Ty(), copy, word));
  }
}

void set_range(llvm::CallInst& call, std::uint32_t lowest, std::uint32_t highest) {
  call.addRangeRetAttr({llvm::APInt(32, lowest), llvm::APInt(32, highest + 1)});
}

/// An array in the LDS, which all of a kernel's calls with elements of one size share.
llvm::Value* group_scratch(llvm::CallInst& call, std::uint64_t items) {
  const unsigned bytes = llvm::cast<llvm::ConstantInt>(call.getArgOperand(0))->getZExtValue();
  llvm::Module& module = *call.getModule();
  const std::string name =
      ("__taiga_scratch." + llvm::Twine(items) + "." + llvm::Twine(bytes)).str();
  if (llvm::Value* made = module.getNamedGlobal(name)) return made;
  auto* type = llvm::ArrayType::get(llvm::Type::getIntNTy(call.getContext(), 8 * bytes), items);
  auto* array = new llvm::GlobalVariable(module, type, false, llvm::GlobalValue::InternalLinkage,
                                         llvm::UndefValue::get(type), name, nullptr,
                                         llvm::GlobalValue::NotThreadLocal, local_space);
  array->setAlignment(llvm::Align(bytes));
  return array;
}

/// The value of the call, if it needs no call.
llvm::Value* bind(llvm::CallInst& call, const il::Metadata& metadata, const Target& target) {
  const llvm::StringRef name = call.getCalledFunction()->getName();
  llvm::IRBuilder<> ir(&call);
  // A sampler's value is its bits, so tests of a constant one fold away.
  if (name == "__translate_sampler_initializer" || name == "__il_sampler_bits")
    return ir.CreateBitOrPointerCast(call.getArgOperand(0), call.getType());

  if (name == "__il_has_fma") return ir.getInt1(target.has_fp64);

  const auto& required = metadata.required_group_size;
  if (name == "__il_group_scratch") {
    const double items = double(required[0]) * required[1] * required[2];
    const bool is_known = items != 0 && items < target.max_group_size;
    return group_scratch(call, is_known ? std::uint32_t(items) : target.max_group_size);
  }
  const std::uint32_t largest =
      required[0] != 0 ? std::ranges::max(required) : target.max_group_size;
  if (name == "__il_local_id") set_range(call, 0, largest - 1);
  if (name != "__il_group_size") return nullptr;
  set_range(call, 1, largest);
  return required[0] != 0 ? llvm::ConstantDataVector::get(call.getContext(), required) : nullptr;
}

void bind_calls(const Kernel& kernel, const Target& target) {
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(instructions(kernel.function))) {
    auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    llvm::Value* value = call != nullptr ? bind(*call, kernel.metadata, target) : nullptr;
    if (value == nullptr) continue;
    call->replaceAllUsesWith(value);
    call->eraseFromParent();
  }
}

bool synchronizes(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  if (call == nullptr) return instruction.isAtomic();
  const llvm::StringRef name = call->getCalledFunction()->getName();
  return name == "__il_barrier" || name == "__il_fence";
}

void bind_arguments(const Kernel& kernel) {
  const bool shares_memory = llvm::any_of(instructions(kernel.function), synchronizes);
  for (llvm::Argument& argument : kernel.function->args()) {
    const il::Argument& description = kernel.metadata.arguments[argument.getArgNo()];
    if (argument.hasByValAttr()) copy_struct_argument(argument, description);
    if (!argument.hasNoAliasAttr()) continue;
    argument.addAttr(llvm::Attribute::get(argument.getContext(), restrict_attribute));
    // LLVM takes noalias to mean that no call changes the memory, but across a barrier other
    // work-items do.
    if (shares_memory && !description.is_const) argument.removeAttr(llvm::Attribute::NoAlias);
  }
}

} // namespace

Result<> bind_launch(Unit& unit) {
  for (const Kernel& kernel : unit.kernels) {
    bind_calls(kernel, unit.options.target);
    bind_arguments(kernel);
  }
  return {};
}

} // namespace taiga::frontend
