// The stretches of the pipeline that are LLVM's own passes. They share this file because its
// headers are the slowest in the project to compile.
#include "frontend/define_behavior.h"
#include "frontend/passes.h"
#include "support/llvm_versions.h"

#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/BasicAliasAnalysis.h>
#include <llvm/Analysis/CycleAnalysis.h>
#include <llvm/Analysis/TargetTransformInfoImpl.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Transforms/InstCombine/InstCombine.h>
#include <llvm/Transforms/Scalar/ADCE.h>
#include <llvm/Transforms/Scalar/CorrelatedValuePropagation.h>
#include <llvm/Transforms/Scalar/DeadStoreElimination.h>
#include <llvm/Transforms/Scalar/EarlyCSE.h>
#include <llvm/Transforms/Scalar/GVN.h>
#include <llvm/Transforms/Scalar/IndVarSimplify.h>
#include <llvm/Transforms/Scalar/InstSimplifyPass.h>
#include <llvm/Transforms/Scalar/LICM.h>
#include <llvm/Transforms/Scalar/LoopDeletion.h>
#include <llvm/Transforms/Scalar/LoopRotation.h>
#include <llvm/Transforms/Scalar/LoopUnrollPass.h>
#include <llvm/Transforms/Scalar/Reassociate.h>
#include <llvm/Transforms/Scalar/SCCP.h>
#include <llvm/Transforms/Scalar/SROA.h>
#include <llvm/Transforms/Scalar/SimplifyCFG.h>
#include <llvm/Transforms/Utils/FixIrreducible.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/LowerSwitch.h>
#include <llvm/Transforms/Utils/Mem2Reg.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>
#include <llvm/Transforms/Vectorize/LoadStoreVectorizer.h>

namespace taiga::frontend {
namespace {

using namespace llvm;

/// OpenCL's address spaces are disjoint, and nothing writes the constant one.
struct SpaceAliasing : AAResultBase {
  static unsigned space(const MemoryLocation& at) {
    return at.Ptr->getType()->getPointerAddressSpace();
  }
  AliasResult alias(const MemoryLocation& a, const MemoryLocation& b, AAQueryInfo&,
                    const Instruction*) {
    return space(a) == space(b) ? AliasResult::MayAlias : AliasResult::NoAlias;
  }
  ModRefInfo getModRefInfoMask(const MemoryLocation& at, AAQueryInfo&, bool) {
    return space(at) == constant_space ? ModRefInfo::NoModRef : ModRefInfo::ModRef;
  }
  bool invalidate(Function&, const PreservedAnalyses&, FunctionAnalysisManager::Invalidator&) {
    return false;
  }
};

struct SpaceAnalysis : AnalysisInfoMixin<SpaceAnalysis> {
  using Result = SpaceAliasing;
  static inline AnalysisKey Key;
  Result run(Function&, FunctionAnalysisManager&) { return Result(); }
};

/// Whether all addresses made from this one follow from the counters of loops.
bool follows_counters(const Value& pointer, const AllocaInst& array, ScalarEvolution& evolution) {
  const auto is_data = [&](const SCEV* term) {
    return isa<SCEVUnknown>(term) && cast<SCEVUnknown>(term)->getValue() != &array;
  };
  return all_of(pointer.users(), [&](const User* user) {
    return !isa<GetElementPtrInst>(user) ||
           (!SCEVExprContains(evolution.getSCEV(const_cast<User*>(user)), is_data) &&
            follows_counters(*user, array, evolution));
  });
}

/// Whether unrolling could let an array live in registers instead of scratch memory.
bool frees_array(const Loop& loop, ScalarEvolution& evolution) {
  constexpr unsigned register_file_bytes = 120 * 16;
  SmallPtrSet<const AllocaInst*, 4> arrays;
  for (const BasicBlock* block : loop.blocks())
    for (const Instruction& instruction : *block)
      if (isa<GetElementPtrInst>(instruction) && !loop.hasLoopInvariantOperands(&instruction))
        if (const auto* array = dyn_cast<AllocaInst>(getUnderlyingObject(&instruction)))
          arrays.insert(array);
  return any_of(arrays, [&](const AllocaInst* array) {
    const auto bytes = array->getAllocationSize(array->getDataLayout());
    return bytes && *bytes <= register_file_bytes && follows_counters(*array, *array, evolution);
  });
}

struct EvergreenCosts : TargetTransformInfoImplCRTPBase<EvergreenCosts> {
  explicit EvergreenCosts(const DataLayout& layout) : TargetTransformInfoImplCRTPBase(layout) {}

  bool hasBranchDivergence(const Function* = nullptr) const { return true; }
  bool isLoweredToCall(const Function*) const { return false; }

  void getUnrollingPreferences(Loop* loop, ScalarEvolution& evolution,
                               TTI::UnrollingPreferences& unrolling,
                               OptimizationRemarkEmitter*) const {
    unrolling.Threshold = frees_array(*loop, evolution) ? 2500 : 300;
    // A short body cannot fill five slots, and each trip costs several CF instructions.
    unrolling.Partial = true;
    unrolling.PartialThreshold = 100;
    unrolling.MaxCount = 8;
    unrolling.AllowRemainder = false;
  }
  void getPeelingPreferences(Loop*, ScalarEvolution&, TTI::PeelingPreferences& peeling) const {
    peeling.AllowPeeling = false;
  }

  // Bytes and shorts that fill a dword can leave CompletePath. The back end merges wider accesses,
  // but does not know their alignment.
  static bool is_narrow_and_shared(const Instruction& access, unsigned space) {
    return space != private_space && access.getAccessType()->getScalarSizeInBits() < 32;
  }
  bool isLegalToVectorizeLoad(LoadInst* load) const {
    return is_narrow_and_shared(*load, load->getPointerAddressSpace());
  }
  bool isLegalToVectorizeStore(StoreInst* store) const {
    return is_narrow_and_shared(*store, store->getPointerAddressSpace());
  }
  unsigned getLoadStoreVecRegBitWidth(unsigned /*space*/) const { return 32; }
};

Result<> run(FunctionPassManager passes, Module& module) {
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager components;
  ModuleAnalysisManager modules;
  functions.registerPass([] { return SpaceAnalysis(); });
  functions.registerPass([] {
    AAManager aliasing;
    aliasing.registerFunctionAnalysis<SpaceAnalysis>();
    aliasing.registerFunctionAnalysis<BasicAA>();
    return aliasing;
  });
  functions.registerPass([] {
    return TargetIRAnalysis([](const Function& f) {
      return TargetTransformInfo(llvm_versions::owned_costs(EvergreenCosts(f.getDataLayout())));
    });
  });
  PassBuilder builder;
  builder.registerModuleAnalyses(modules);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  createModuleToFunctionPassAdaptor(std::move(passes), true).run(module, modules);
  return {};
}

template <class Manager = FunctionPassManager, class... Passes> Manager sequence(Passes... passes) {
  Manager manager;
  (manager.addPass(std::move(passes)), ...);
  return manager;
}

/// InstCombine compares each phi with the others of its block, and scalar evolution walks from
/// each to all the others.
bool has_huge_join(const Function& function) {
  constexpr std::size_t most_phis = 1000;
  return any_of(function,
                [](const BasicBlock& block) { return range_size(block.phis()) > most_phis; });
}

/// LLVM's loop passes and GVN take time that grows with the square of the control flow, and value
/// propagation walks back through hundreds of blocks for each operand.
struct UnlessHuge : PassInfoMixin<UnlessHuge> {
  FunctionPassManager passes;

  PreservedAnalyses run(Function& function, FunctionAnalysisManager& analyses) {
    constexpr std::size_t most_loops = 500, most_blocks = 5000;
    if (function.size() > most_blocks || has_huge_join(function) ||
        analyses.getResult<LoopAnalysis>(function).getLoopsInPreorder().size() > most_loops)
      return PreservedAnalyses::all();
    return passes.run(function, analyses);
  }
};

template <class... Passes> UnlessHuge unless_huge(Passes... passes) {
  return {{}, sequence(std::move(passes)...)};
}

enum MemorySsa : bool { without_memory_ssa, with_memory_ssa };

template <class... Passes> UnlessHuge each_loop(MemorySsa memory_ssa, Passes... passes) {
  auto loop_passes = sequence<LoopPassManager>(std::move(passes)...);
  return unless_huge(createFunctionToLoopPassAdaptor(std::move(loop_passes), memory_ssa));
}

/// Follows each pass that can turn the load of an unassigned variable into undef.
struct ZeroUndefinedPass : PassInfoMixin<ZeroUndefinedPass> {
  PreservedAnalyses run(Function& function, FunctionAnalysisManager&) {
    if (!zero_undefined_operands(function)) return PreservedAnalyses::all();
    return PreservedAnalyses::allInSet<CFGAnalyses>();
  }
};

/// Spells constant places in private arrays as byte offsets. InstCombine does that too, but after
/// each one it walks all uses of the array, which is quadratic in a long initialiser.
struct ByteOffsetsPass : PassInfoMixin<ByteOffsetsPass> {
  PreservedAnalyses run(Function& function, FunctionAnalysisManager&) {
    const DataLayout& layout = function.getDataLayout();
    for (Instruction& place : make_early_inc_range(instructions(function))) {
      if (!isa<GetElementPtrInst>(place)) continue;
      APInt offset(layout.getIndexTypeSizeInBits(place.getType()), 0);
      Value* array = place.stripAndAccumulateInBoundsConstantOffsets(layout, offset);
      if (!isa<AllocaInst>(array) || array->getType() != place.getType()) continue;
      IRBuilder<> ir(&place);
      place.replaceAllUsesWith(offset.isZero() ? array
                                               : ir.CreateInBoundsPtrAdd(array, ir.getInt(offset)));
      place.eraseFromParent();
    }
    return PreservedAnalyses::allInSet<CFGAnalyses>();
  }
};

struct CombinePass : PassInfoMixin<CombinePass> {
  PreservedAnalyses run(Function& function, FunctionAnalysisManager& analyses) {
    if (has_huge_join(function)) return InstSimplifyPass().run(function, analyses);
    return InstCombinePass(InstCombineOptions().setVerifyFixpoint(false)).run(function, analyses);
  }
};

FunctionPassManager promote() {
  return sequence(SROAPass(SROAOptions::ModifyCFG), ZeroUndefinedPass());
}
LICMPass hoist() { return {LICMOptions()}; }

FunctionPassManager canonicalize() {
  return sequence(promote(), ByteOffsetsPass(), EarlyCSEPass(/*UseMemorySSA=*/true),
                  SimplifyCFGPass(), CombinePass(), SimplifyCFGPass(), ReassociatePass());
}

/// Unrolling a loop fully can make the indices into an array constant, and so free it of memory.
FunctionPassManager simplify_loops() {
  return sequence(
      each_loop(with_memory_ssa, LoopRotatePass(), hoist()), SimplifyCFGPass(),
      each_loop(without_memory_ssa, IndVarSimplifyPass(), LoopDeletionPass(), LoopFullUnrollPass()),
      promote());
}

FunctionPassManager remove_redundancy() {
  return sequence(unless_huge(GVNPass(GVNOptions().setPRE(false)), ZeroUndefinedPass()), SCCPPass(),
                  CombinePass(), unless_huge(CorrelatedValuePropagationPass()), DSEPass());
}

FunctionPassManager unroll_partly() {
  return sequence(unless_huge(LoopUnrollPass()), promote(), each_loop(with_memory_ssa, hoist()));
}

FunctionPassManager clean_up() {
  return sequence(ADCEPass(), SimplifyCFGPass(), CombinePass(),
                  unless_huge(LoadStoreVectorizerPass()));
}

void demote_phis_if_irreducible(const Cycle& cycle, std::vector<AllocaInst*>& variables) {
  if (cycle.isReducible()) {
    for (const Cycle* inner : cycle.children())
      demote_phis_if_irreducible(*inner, variables);
    return;
  }
  for (BasicBlock* block : cycle.blocks())
    for (PHINode& phi : make_early_inc_range(block->phis()))
      if (AllocaInst* variable = DemotePHIToStack(&phi)) variables.push_back(variable);
}

/// LLVM 22's pass drops a phi's value where a branch has two ways into a loop and it redirects only
/// one. So the values wait in variables while it runs.
struct MakeReduciblePass : PassInfoMixin<MakeReduciblePass> {
  PreservedAnalyses run(Function& function, FunctionAnalysisManager& analyses) {
    std::vector<AllocaInst*> variables;
    for (const Cycle* cycle : analyses.getResult<CycleAnalysis>(function).toplevel_cycles())
      demote_phis_if_irreducible(*cycle, variables);
    FixIrreduciblePass().run(function, analyses);
    if (!variables.empty()) {
      DominatorTree dominators(function);
      PromoteMemToReg(variables, dominators);
    }
    return PreservedAnalyses::none();
  }
};

} // namespace

Result<> promote_variables(Unit& unit) {
  // SROA drops accesses that are out of bounds, and splits copies of structs.
  return run(unit.options.check ? sequence(PromotePass(), ZeroUndefinedPass()) : promote(),
             unit.module);
}

Result<> fold_constants(Unit& unit) {
  if (unit.is_optimized) return {};
  return run(sequence(promote(), InstSimplifyPass(),
                      SimplifyCFGPass(SimplifyCFGOptions().speculateBlocks(false)), ADCEPass()),
             unit.module);
}

Result<> optimize(Unit& unit) {
  if (!unit.options.optimize) return {};
  unit.is_optimized = true;
  // Not LLVM's -O2: threading jumps and unswitching loops make a wavefront run code twice.
  return run(
      sequence(canonicalize(), simplify_loops(), remove_redundancy(), unroll_partly(), clean_up()),
      unit.module);
}

Result<> normalize_flow(Unit& unit) {
  for (const Kernel& kernel : unit.kernels)
    removeUnreachableBlocks(*kernel.function);
  return run(sequence(LowerSwitchPass(), MakeReduciblePass()), unit.module);
}

} // namespace taiga::frontend
