#include "frontend/debug_types.h"
#include "frontend/il_calls.h"
#include "frontend/passes.h"
#include "support/llvm_versions.h"

#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

namespace taiga::frontend {
namespace {

using namespace llvm;
using Point = DebugInfo::Point;
using Storage = DebugInfo::Variable::Storage;

/// A scalar or a vector as the dwords that it would fill in memory.
SmallVector<Value*> as_words(IRBuilder<>& ir, Value* value) {
  const auto* vector = dyn_cast<FixedVectorType>(value->getType());
  const DataLayout& layout = ir.GetInsertBlock()->getDataLayout();
  const unsigned bits = layout.getTypeStoreSizeInBits(value->getType()->getScalarType());
  SmallVector<Value*> words;
  for (unsigned i = 0; i < (vector != nullptr ? vector->getNumElements() : 1); ++i) {
    Value* element = vector != nullptr ? ir.CreateExtractElement(value, i) : value;
    element = element->getType()->isIntegerTy(1)
                  ? ir.CreateZExt(element, ir.getInt8Ty())
                  : ir.CreateBitOrPointerCast(element, ir.getIntNTy(bits));
    Value* low = ir.CreateZExtOrTrunc(element, ir.getInt32Ty());
    if (const unsigned shift = i * bits % 32; shift != 0)
      words.back() = ir.CreateOr(words.back(), ir.CreateShl(low, shift));
    else
      words.push_back(low);
    if (bits == 64) words.push_back(ir.CreateTrunc(ir.CreateLShr(element, 32), ir.getInt32Ty()));
  }
  return words;
}

void insert_debug_probe(IRBuilder<>& ir, std::uint32_t element, ArrayRef<Value*> words) {
  for (; !words.empty(); ++element) {
    SmallVector<Value*> operands{ir.getInt32(element)};
    append_range(operands, words.take_front(4));
    words = words.drop_front(operands.size() - 1);
    const std::string name = "debug_probe" + std::to_string(operands.size() - 1);
    call_il(ir, name, ir.getVoidTy(), operands)->addFnAttr(Attribute::NoMerge);
  }
}

void assign_slots(IRBuilder<>& ir, std::uint32_t first_slot, Value* value) {
  insert_debug_probe(ir, debug_probe::first_slot_element + first_slot, as_words(ir, value));
}

bool fits_slots(const Type& type) {
  const Type& scalar = *type.getScalarType();
  return scalar.isPointerTy() ||
         (type.isSingleValueType() && scalar.getPrimitiveSizeInBits() - 1 < 64);
}

/// Whether a user would expect to stop for it.
bool has_own_line(const Instruction& instruction) {
  if (isa<PHINode, AllocaInst>(instruction) || instruction.isLifetimeStartOrEnd()) return false;
  return instruction.getDebugLoc() && instruction.getDebugLoc().getLine() != 0;
}

class Describer {
public:
  explicit Describer(Unit& unit) : unit_(unit), module_(unit.module) {
    info_.has_probes = unit.options.debug == Debug::with_probes;
  }

  DebugInfo run() {
    // Lines first, while no instruction is one of ours.
    for (Function& function : module_)
      if (!function.isDeclaration() && function.getSubprogram() != nullptr) {
        add_points(function);
        add_variables(function);
        add_result(function);
      }
    for (GlobalVariable& global : module_.globals())
      add_global(global);
    for (const DICompileUnit* source : module_.debug_compile_units())
      for (const DICompositeType* enumeration : source->getEnumTypes())
        types_.index_of(enumeration);
    return std::move(info_);
  }

private:
  std::uint32_t file_index(StringRef name) {
    auto file = find(info_.files, name);
    if (file == info_.files.end()) file = info_.files.insert(file, name.str());
    return file - info_.files.begin();
  }

  std::uint32_t scope_index(const DIScope* described) {
    const auto* local = dyn_cast_or_null<DILocalScope>(described);
    if (local == nullptr) return DebugInfo::none;
    local = local->getNonLexicalBlockFileScope();
    if (const auto known = scopes_.find(local); known != scopes_.end()) return known->second;

    DebugInfo::Scope scope;
    if (const auto* function = dyn_cast<DISubprogram>(local)) {
      scope.function = info_.functions.size();
      info_.functions.push_back({function->getName().str(), file_index(function->getFilename()),
                                 function->getLine(), std::uint32_t(info_.scopes.size())});
    } else {
      scope.parent = scope_index(cast<DILexicalBlockBase>(local)->getScope());
      scope.function = info_.scopes[scope.parent].function;
    }
    info_.scopes.push_back(scope);
    return scopes_[local] = info_.scopes.size() - 1;
  }

  void add_point(Instruction& before, const DILocation& location, Point::Kind kind) {
    const std::uint32_t number = info_.points.size();
    info_.points.push_back({kind, file_index(location.getFilename()), location.getLine(),
                            location.getColumn(), scope_index(location.getScope())});
    if (!info_.has_probes) return;
    IRBuilder<> ir(&before);
    ir.SetCurrentDebugLocation(&location);
    insert_debug_probe(ir, debug_probe::point_element, ir.getInt32(number));
  }

  /// One goes before each change of line, and after each call of the program's own functions.
  void add_points(Function& function) {
    Point::Kind next_kind = Point::Kind::entry;
    DenseMap<const BasicBlock*, const DILocation*> last_in_block;
    for (BasicBlock& block : function) {
      const BasicBlock* only_way_in = block.getSinglePredecessor();
      const DILocation* last = only_way_in != nullptr ? last_in_block.lookup(only_way_in) : nullptr;
      for (Instruction& instruction : make_early_inc_range(block)) {
        if (!has_own_line(instruction) || is_checkers(instruction)) continue;
        const DILocation* location = instruction.getDebugLoc();
        const auto* branch = dyn_cast<BranchInst>(&instruction);
        const bool only_jumps = branch != nullptr && branch->isUnconditional();
        if (last == nullptr || last->getLine() != location->getLine() ||
            last->getFile() != location->getFile()) {
          const bool is_jump = only_jumps && next_kind != Point::Kind::entry;
          add_point(instruction, *location,
                    is_jump ? Point::Kind::jump : std::exchange(next_kind, {}));
          // The debugger may pass over a jump, so what follows it needs a point of its own.
          last = is_jump ? nullptr : location;
        }
        const auto* call = dyn_cast<CallInst>(&instruction);
        const Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
        if (callee != nullptr && !callee->isDeclaration() && callee->getSubprogram() != nullptr)
          add_point(*instruction.getNextNode(), *location, Point::Kind::after_call);
      }
      last_in_block[&block] = last;
    }
  }

  /// mark-variables fills a variable at its declaration, where the program itself does nothing.
  static bool is_checkers(const Instruction& instruction) {
    if (const auto* call = dyn_cast<CallInst>(&instruction))
      if (call->getCalledOperand()->getName() == "__il_undefined") return true;
    const auto is_filling = [](const Use& operand) {
      const auto* source = dyn_cast<Instruction>(operand);
      return source != nullptr && !isa<LoadInst, PHINode>(source) && is_checkers(*source);
    };
    const bool may_fill =
        isa<StoreInst, MemSetInst, CastInst, InsertElementInst, ShuffleVectorInst>(instruction);
    return may_fill && any_of(instruction.operands(), is_filling);
  }

  DebugInfo::Variable& add_variable(const DIVariable& described) {
    return info_.variables.emplace_back(
        DebugInfo::Variable{described.getName().str(), types_.index_of(described.getType()),
                            scope_index(described.getScope()), described.getLine()});
  }

  void reserve_slots(DebugInfo::Variable& variable, Storage storage) {
    const std::uint32_t bytes = storage == Storage::slots ? info_.types[variable.type].bytes : 4;
    variable.storage = storage;
    variable.location = info_.slots;
    info_.slots += divideCeil(bytes, debug_probe::slot_bytes);
  }

  void add_variables(Function& function) {
    SmallVector<DbgVariableRecord*> declarations;
    for (Instruction& instruction : instructions(function))
      for (DbgVariableRecord& record : filterDbgVars(instruction.getDbgRecordRange()))
        if (record.isDbgDeclare() && record.getAddress() != nullptr)
          declarations.push_back(&record);
    for (DbgVariableRecord* declaration : declarations) {
      DebugInfo::Variable& variable = add_variable(*declaration->getVariable());
      variable.is_parameter = declaration->getVariable()->isParameter();
      if (info_.types[variable.type].kind == DebugInfo::Type::Kind::opaque) continue;
      if (info_.has_probes)
        probe_variable(variable, *declaration->getAddress(), function);
      else
        find_in_cb1(variable, *declaration->getAddress(), function);
    }
  }

  void probe_variable(DebugInfo::Variable& variable, Value& address, Function& function) {
    auto* own = dyn_cast<AllocaInst>(&address);
    if (own == nullptr || !isAllocaPromotable(own) || !fits_slots(*own->getAllocatedType())) {
      reserve_slots(variable, Storage::memory);
      IRBuilder<> ir(&*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
      if (auto* made = dyn_cast<Instruction>(&address); made != nullptr && own == nullptr)
        ir.SetInsertPoint(made->getNextNode());
      return assign_slots(ir, variable.location, &address);
    }
    reserve_slots(variable, Storage::slots);
    for (User* user : SmallVector<User*>(own->users())) {
      auto* store = dyn_cast<StoreInst>(user);
      if (store == nullptr || is_checkers(*store)) continue;
      IRBuilder<> ir(store);
      assign_slots(ir, variable.location, store->getValueOperand());
    }
  }

  /// A kernel's argument that is never assigned to keeps the value that the launch gave it.
  void find_in_cb1(DebugInfo::Variable& variable, Value& address, const Function& function) const {
    const auto kernel = std::ranges::find(unit_.kernels, &function, &Kernel::function);
    auto* own = dyn_cast<AllocaInst>(&address);
    if (kernel == unit_.kernels.end() || own == nullptr || !isAllocaPromotable(own)) return;
    if (count_if(own->users(), IsaPred<StoreInst>) != 1) return;
    const auto* store = cast<StoreInst>(*find_if(own->users(), IsaPred<StoreInst>));
    const auto* argument = dyn_cast<Argument>(store->getValueOperand());
    if (argument == nullptr || !variable.is_parameter) return;
    variable.storage = Storage::argument;
    variable.location = kernel->metadata.arguments[argument->getArgNo()].offset;
  }

  void add_result(Function& function) {
    if (!info_.has_probes || !fits_slots(*function.getReturnType())) return;
    const DISubprogram* described = function.getSubprogram();
    const std::uint32_t scope = scope_index(described);
    info_.functions[info_.scopes[scope].function].result = info_.variables.size();
    DebugInfo::Variable& result = info_.variables.emplace_back();
    result.type = types_.index_of(described->getType()->getTypeArray()[0]);
    reserve_slots(result, Storage::slots);
    for (BasicBlock& block : function) {
      auto* exit = dyn_cast<ReturnInst>(block.getTerminator());
      if (exit == nullptr) continue;
      IRBuilder<> ir(exit);
      assign_slots(ir, result.location, exit->getReturnValue());
    }
  }

  /// Its address is given at the start of its function or, at program scope, of each kernel.
  void add_global(GlobalVariable& global) {
    SmallVector<DIGlobalVariableExpression*> descriptions;
    global.getDebugInfo(descriptions);
    if (descriptions.empty() || descriptions[0]->getVariable()->getName().empty()) return;
    const DIGlobalVariable& described = *descriptions[0]->getVariable();
    DebugInfo::Variable& variable = add_variable(described);
    if (!info_.has_probes || info_.types[variable.type].kind == DebugInfo::Type::Kind::opaque)
      return;
    const bool is_local = global.getAddressSpace() == local_space;
    variable.space = is_local ? DebugInfo::Space::local : DebugInfo::Space::constant;
    // An unused one takes no room in the LDS, and a probe must not change that.
    if (is_local && global.use_empty()) return;
    reserve_slots(variable, Storage::memory);
    const auto* scope = dyn_cast_or_null<DILocalScope>(described.getScope());
    for (Function& function : module_) {
      if (function.isDeclaration()) continue;
      if (scope != nullptr ? function.getSubprogram() != scope->getSubprogram()
                           : !is_kernel(function))
        continue;
      IRBuilder<> ir(&*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
      assign_slots(ir, variable.location, &global);
    }
  }

  Unit& unit_;
  Module& module_;
  DebugInfo info_;
  DebugTypes types_{info_.types};
  DenseMap<const DILocalScope*, std::uint32_t> scopes_;
};

} // namespace

Result<> describe_source(Unit& unit) {
  if (unit.options.debug == Debug::no) return {};
  llvm_versions::use_debug_records(unit.module);
  unit.debug_info = serialise(Describer(unit).run());
  stripNonLineTableDebugInfo(unit.module);
  return {};
}

} // namespace taiga::frontend
