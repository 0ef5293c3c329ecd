#include "frontend/parser/unwrap_kernels.h"

#include "support/clang_names.h"

#include <llvm/IR/InstrTypes.h>
#include <llvm/IR/Module.h>

namespace taiga::frontend {
namespace {

using namespace llvm;

void take_place_of_wrapper(Function& body, Function& wrapper) {
  SmallVector<std::pair<unsigned, MDNode*>> descriptions;
  wrapper.getAllMetadata(descriptions);
  for (const auto& [kind, node] : descriptions)
    if (kind != LLVMContext::MD_dbg) body.setMetadata(kind, node);
  wrapper.replaceAllUsesWith(&body);
  // Programs list their kernels in the module's order.
  body.removeFromParent();
  wrapper.getParent()->getFunctionList().insert(wrapper.getIterator(), &body);
  wrapper.eraseFromParent();
}

} // namespace

void unwrap_kernels(Module& module) {
  std::vector<Function*> bodies;
  for (Function& function : module)
    if (function.getName().starts_with(kernel_body_prefix)) bodies.push_back(&function);
  for (Function* body : bodies) {
    const std::string name = body->getName().substr(kernel_body_prefix.size()).str();
    if (Function* wrapper = module.getFunction(name)) take_place_of_wrapper(*body, *wrapper);
    body->setName(name);
    body->setCallingConv(CallingConv::SPIR_KERNEL);
    for (User* user : body->users())
      if (auto* call = dyn_cast<CallBase>(user)) call->setCallingConv(CallingConv::SPIR_KERNEL);
  }
}

} // namespace taiga::frontend
