// Run at build time: taiga-split-library DIRECTORY LIBCLC.bc OWN.bc...
// Lays Taiga's built-in functions over libclc's, and writes a file for each function name. Opening
// the whole library, even lazily, would take longer than the rest of a small build.
#include "frontend/conventions.h"
#include "frontend/define_behavior.h"
#include "support/llvm_versions.h"

#include <fmt/core.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/Regex.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <map>

namespace taiga::frontend {
namespace {

using namespace llvm;

/// Our functions reach the libclc function that they replace by this prefix to its name.
constexpr StringRef original_prefix = "libclc_";

/// libclc may be for a target with a wider size_t, so Taiga defines all that takes or gives one.
void remove_users_of_size_t(Module& libclc) {
  static const Regex users("^(get_|vload|vstore|async_work_group_|prefetch)");
  std::vector<Function*> removed;
  for (Function& function : libclc)
    if (users.match(source_name(function.getName()))) removed.push_back(&function);
  for (Function* function : removed)
    function->deleteBody();
  for (Function* function : removed)
    if (function->use_empty()) function->eraseFromParent();
}

void keep_originals(Module& library, const Module& own) {
  for (const Function& wanted : own) {
    const std::string name = source_name(wanted.getName());
    if (!name.starts_with(original_prefix)) continue;
    const std::string plain = name.substr(original_prefix.size());
    const std::string parameters = wanted.getName().split(name).second.str();
    if (library.getFunction(wanted.getName()) != nullptr) continue;
    ValueToValueMapTy map;
    Function* original =
        library.getFunction(fmt::format("_Z{}{}{}", plain.size(), plain, parameters));
    CloneFunction(original, map)->setName(wanted.getName());
  }
}

/// "convert_int_sat(float)" for that function and for all of its vector forms.
std::string scalar_signature(const Function& function) {
  static const Regex vector(" vector\\[[0-9]+\\]"), conversion("^(convert_[a-z]+)[0-9]+");
  std::string signature = conversion.sub("\\1", demangle(function.getName()));
  while (vector.match(signature))
    signature = vector.sub("", signature);
  return signature;
}

/// Rebuilds libclc's vector forms of the scalar functions that we replace.
void vectorize(Module& library, const StringSet<>& own) {
  StringMap<Function*> scalars;
  for (Function& function : library)
    if (own.contains(function.getName()) && !function.getReturnType()->isVectorTy() &&
        none_of(function.args(), [](Argument& a) { return a.getType()->isPointerTy(); }))
      scalars[demangle(function.getName())] = &function;

  for (Function& function : library) {
    const auto* type = dyn_cast<FixedVectorType>(function.getReturnType());
    if (type == nullptr || own.contains(function.getName())) continue;
    Function* scalar = scalars.lookup(scalar_signature(function));
    if (scalar == nullptr) continue;
    function.deleteBody();
    IRBuilder<> ir(BasicBlock::Create(library.getContext(), "", &function));
    Value* result = PoisonValue::get(function.getReturnType());
    for (unsigned i = 0; i < type->getNumElements(); ++i) {
      SmallVector<Value*> elements;
      for (Argument& whole : function.args())
        elements.push_back(whole.getType()->isVectorTy() ? ir.CreateExtractElement(&whole, i)
                                                         : &whole);
      result = ir.CreateInsertElement(result, ir.CreateCall(scalar, elements), i);
    }
    ir.CreateRet(result);
  }
}

/// Built-in functions are defined for all operands, but libclc's source lets signed integers
/// overflow, as in abs(INT_MIN). LLVM has derived more such promises from those.
void drop_overflow_promises(Function& function) {
  function.removeRetAttr(Attribute::Range);
  for (Instruction& instruction : instructions(function))
    if (!isa<GetElementPtrInst>(instruction)) instruction.dropPoisonGeneratingAnnotations();
}

/// The newer forms of these differ only for signalling NaNs, which the card does not tell apart.
void use_classic_min_and_max(Module& library) {
  const std::pair<StringRef, Intrinsic::ID> forms[] = {{"llvm.minimumnum.", Intrinsic::minnum},
                                                       {"llvm.maximumnum.", Intrinsic::maxnum}};
  for (Function& newer : library)
    for (const auto& [prefix, classic] : forms) {
      if (!newer.getName().starts_with(prefix)) continue;
      for (User* user : make_early_inc_range(newer.users())) {
        auto* call = cast<CallInst>(user);
        call->replaceAllUsesWith(IRBuilder<>(call).CreateBinaryIntrinsic(
            classic, call->getArgOperand(0), call->getArgOperand(1)));
        call->eraseFromParent();
      }
    }
}

/// libclc 22 counts with a limit at which the count wraps, though it would wrap there anyway.
void count_by_adding(AtomicRMWInst& atomic) {
  const bool counts_up = atomic.getOperation() == AtomicRMWInst::UIncWrap;
  if (!counts_up && atomic.getOperation() != AtomicRMWInst::UDecWrap) return;
  if (atomic.getValOperand() != Constant::getAllOnesValue(atomic.getType())) return;
  atomic.setOperation(counts_up ? AtomicRMWInst::Add : AtomicRMWInst::Sub);
  atomic.setOperand(1, ConstantInt::get(atomic.getType(), 1));
}

void adapt(Function& function) {
  function.addFnAttr(library_attribute);
  drop_overflow_promises(function);
  define_operations(function);
  // Clang marks every call as convergent, which pins it in place. Only barriers need that.
  const auto is_barrier = [](const Function& f) { return f.getName() == "__il_barrier"; };
  if (!is_barrier(function)) function.setNotConvergent();
  if (function.getName().starts_with(il_prefix) && function.doesNotAccessMemory())
    function.setSpeculatable();
  for (Instruction& instruction : instructions(function)) {
    instruction.dropUnknownNonDebugMetadata();
    if (auto* call = dyn_cast<CallInst>(&instruction)) {
      if (!is_barrier(*call->getCalledFunction())) call->setNotConvergent();
      // It would keep LLVM from folding calls of its own intrinsics.
      if (call->getCalledFunction()->isIntrinsic()) call->removeFnAttr(Attribute::NoBuiltin);
    } else if (auto* atomic = dyn_cast<AtomicRMWInst>(&instruction)) {
      count_by_adding(*atomic);
      // libclc 22's are relaxed, which would let LLVM move an access out from under a lock.
      atomic->setOrdering(AtomicOrdering::SequentiallyConsistent);
    } else if (auto* exchange = dyn_cast<AtomicCmpXchgInst>(&instruction)) {
      exchange->setSuccessOrdering(AtomicOrdering::SequentiallyConsistent);
      exchange->setFailureOrdering(AtomicOrdering::SequentiallyConsistent);
    } else if (auto* load = dyn_cast<LoadInst>(&instruction)) {
      // libclc reads this table at any byte, and claims an alignment of 16.
      if (getUnderlyingObject(load->getPointerOperand())->getName() == "PIBITS_TBL")
        load->setAlignment(Align(1));
    }
  }
}

/// One file of the result. It declares what its definitions refer to.
class LibraryFile : ValueMaterializer {
public:
  explicit LibraryFile(LLVMContext& context) : module_("builtins", context) {
    llvm_versions::set_triple(module_, triple);
    module_.setDataLayout(data_layout);
  }
  virtual ~LibraryFile() = default;

  void define(GlobalObject& object) {
    Value* copy = MapValue(&object, map_, RF_None, nullptr, this);
    if (auto* variable = dyn_cast<GlobalVariable>(&object)) {
      cast<GlobalVariable>(copy)->setInitializer(variable->getInitializer());
      return;
    }
    const auto& function = cast<Function>(object);
    for (auto [from, to] : zip(function.args(), cast<Function>(copy)->args()))
      map_[&from] = &to;
    SmallVector<ReturnInst*> returns;
    CloneFunctionInto(cast<Function>(copy), &function, map_, CloneFunctionChangeType::ClonedModule,
                      returns, "", nullptr, nullptr, this);
    cast<Function>(copy)->clearMetadata();
  }

  const Module& module() const { return module_; }

private:
  Value* materialize(Value* value) override {
    constexpr auto external = GlobalValue::ExternalLinkage;
    if (const auto* function = dyn_cast<Function>(value)) {
      Function* copy =
          Function::Create(function->getFunctionType(), external, function->getName(), module_);
      copy->setAttributes(function->getAttributes());
      return copy;
    }
    const auto* variable = dyn_cast<GlobalVariable>(value);
    if (variable == nullptr) return nullptr;
    auto* copy = new GlobalVariable(module_, variable->getValueType(), true, external, nullptr,
                                    variable->getName(), nullptr, GlobalValue::NotThreadLocal,
                                    variable->getAddressSpace());
    copy->setAlignment(variable->getAlign());
    return copy;
  }

  Module module_;
  ValueToValueMapTy map_;
};

int fail(const std::string& message) {
  errs() << "taiga-split-library: " << message << '\n';
  return 1;
}

int write_parts(Module& library, const std::string& directory) {
  std::map<std::string, std::vector<GlobalObject*>> groups;
  for (GlobalObject& object : library.global_objects()) {
    const StringRef name = object.getName();
    if (!object.isDeclaration())
      groups[source_name(name)].push_back(&object);
    else if (!object.use_empty() && !name.starts_with("llvm.") && !name.starts_with(il_prefix))
      return fail("nothing defines " + demangle(name));
  }
  for (const auto& [name, objects] : groups) {
    LibraryFile part(library.getContext());
    for (GlobalObject* object : objects)
      part.define(*object);
    Error error = writeToOutput(directory + "/" + name + ".bc", [&](raw_ostream& file) {
      WriteBitcodeToFile(part.module(), file);
      return Error::success();
    });
    if (error) return fail(toString(std::move(error)));
  }
  return 0;
}

int split(const std::string& directory, ArrayRef<char*> inputs) {
  LLVMContext context;
  context.setDiscardValueNames(true);
  std::unique_ptr<Module> library;
  StringSet<> own;
  for (const char* path : inputs) {
    SMDiagnostic problem;
    std::unique_ptr<Module> module = parseIRFile(path, problem, context);
    if (!module) return fail(fmt::format("{}: {}", path, problem.getMessage().str()));
    llvm_versions::set_triple(*module, triple);
    module->setDataLayout(data_layout);
    if (!library) {
      library = std::move(module);
      remove_users_of_size_t(*library);
      use_classic_min_and_max(*library);
      continue;
    }
    keep_originals(*library, *module);
    for (const Function& function : *module)
      if (!function.isDeclaration()) own.insert(function.getName());
    if (Linker::linkModules(*library, std::move(module), Linker::OverrideFromSrc))
      return fail(fmt::format("cannot link {}", path));
  }
  vectorize(*library, own);
  for (Function& function : *library)
    adapt(function);
  return write_parts(*library, directory);
}

} // namespace
} // namespace taiga::frontend

int main(int argc, char** argv) {
  if (argc < 3) return taiga::frontend::fail("expected a directory and bitcode files");
  return taiga::frontend::split(argv[1], {argv + 2, argv + argc});
}
