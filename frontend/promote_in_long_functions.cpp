// Cytron's construction of SSA. The dominance frontiers are found once for all variables, and one
// walk of the dominator tree renames them all.
#include "frontend/passes.h"

#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

namespace taiga::frontend {
namespace {

using namespace llvm;

/// Of blocks, or of variables.
constexpr std::size_t count_in_a_long_function = 1000;

bool is_plain_variable(const AllocaInst& variable) {
  return isAllocaPromotable(&variable) &&
         all_of(variable.users(), IsaPred<LoadInst, StoreInst, LifetimeIntrinsic>);
}

bool is_declaration(const User* user) {
  const auto* marker = dyn_cast<LifetimeIntrinsic>(user);
  return marker != nullptr && marker->getIntrinsicID() == Intrinsic::lifetime_start;
}

class Promoter {
public:
  explicit Promoter(Function& function) : function_(function), tree_(function) {}

  void run() {
    find_frontiers();
    for (Instruction& instruction : function_.getEntryBlock())
      if (auto* variable = dyn_cast<AllocaInst>(&instruction);
          variable != nullptr && is_plain_variable(*variable)) {
        values_[variable] = UndefValue::get(variable->getAllocatedType());
        place_phis(*variable);
      }
    for (BasicBlock& block : function_)
      for (auto& [variable, phi] : phis_[&block])
        phi->insertInto(&block, block.begin());
    rename();
    remove_unused_phis();
    for (const auto& [variable, value] : values_)
      cast<AllocaInst>(variable)->eraseFromParent();
  }

private:
  void find_frontiers() {
    for (BasicBlock& join : function_)
      for (BasicBlock* predecessor : predecessors(&join))
        for (auto* node = tree_[predecessor]; node != tree_[&join]->getIDom();
             node = node->getIDom()) {
          SmallVector<BasicBlock*, 1>& frontier = frontiers_[node->getBlock()];
          if (!frontier.empty() && frontier.back() == &join) break;
          frontier.push_back(&join);
        }
  }

  /// A block at and outside of whose start the variable's value does not matter.
  const BasicBlock* scope_of(const AllocaInst& variable) const {
    const auto found = find_if(variable.users(), is_declaration);
    if (found == variable.user_end()) return variable.getParent();
    const auto* declaration = cast<Instruction>(*found);
    const bool precedes_loads = all_of(variable.users(), [&](const User* user) {
      return !isa<LoadInst>(user) || tree_.dominates(declaration, cast<LoadInst>(user));
    });
    return precedes_loads ? declaration->getParent() : variable.getParent();
  }

  void place_phis(AllocaInst& variable) {
    const BasicBlock* scope = scope_of(variable);
    SmallVector<BasicBlock*> pending;
    for (User* user : variable.users())
      if (isa<StoreInst>(user) || is_declaration(user))
        pending.push_back(cast<Instruction>(user)->getParent());
    while (!pending.empty())
      for (BasicBlock* join : frontiers_[pending.pop_back_val()]) {
        auto& phis = phis_[join];
        const bool has_phi = !phis.empty() && phis.back().first == &variable;
        if (has_phi || !tree_.properlyDominates(scope, join)) continue;
        phis.emplace_back(&variable, PHINode::Create(variable.getAllocatedType(), 2));
        pending.push_back(join);
      }
  }

  void rename() {
    std::vector<std::size_t> marks; // The length of `replaced_` before each block of the path.
    for (DomTreeNode* node : depth_first(tree_.getRootNode())) {
      if (node->getLevel() < marks.size()) undo_assignments(marks[node->getLevel()]);
      marks.resize(node->getLevel());
      marks.push_back(replaced_.size());
      rename_in(*node->getBlock());
    }
  }

  void rename_in(BasicBlock& block) {
    for (const auto& [variable, phi] : phis_[&block])
      assign(variable, phi);
    for (Instruction& access : make_early_inc_range(block)) {
      const auto* marker = dyn_cast<LifetimeIntrinsic>(&access);
      Value* variable = marker != nullptr ? marker->getArgOperand(marker->arg_size() - 1)
                                          : getLoadStorePointerOperand(&access);
      if (!values_.contains(variable)) continue;
      if (isa<LoadInst>(access)) access.replaceAllUsesWith(values_[variable]);
      if (isa<StoreInst>(access)) assign(variable, access.getOperand(0));
      if (is_declaration(&access)) assign(variable, UndefValue::get(values_[variable]->getType()));
      access.eraseFromParent();
    }
    for (BasicBlock* successor : successors(&block))
      for (const auto& [variable, phi] : phis_[successor])
        phi->addIncoming(values_[variable], &block);
  }

  void assign(Value* variable, Value* value) {
    replaced_.emplace_back(variable, std::exchange(values_[variable], value));
  }

  void undo_assignments(std::size_t kept) {
    for (; replaced_.size() > kept; replaced_.pop_back())
      values_[replaced_.back().first] = replaced_.back().second;
  }

  void remove_unused_phis() {
    DenseSet<Value*> unused;
    for (const auto& [block, phis] : phis_)
      for (const auto& [variable, phi] : phis)
        unused.insert(phi);
    SmallVector<Value*> used;
    copy_if(unused, std::back_inserter(used), [&](Value* phi) {
      return any_of(phi->users(), [&](User* user) { return !unused.contains(user); });
    });
    while (!used.empty())
      if (Value* value = used.pop_back_val(); unused.erase(value))
        append_range(used, cast<PHINode>(value)->incoming_values());
    for (Value* phi : unused)
      cast<PHINode>(phi)->dropAllReferences();
    for (Value* phi : unused)
      cast<PHINode>(phi)->eraseFromParent();
  }

  Function& function_;
  DominatorTree tree_;
  DenseMap<BasicBlock*, SmallVector<BasicBlock*, 1>> frontiers_;
  DenseMap<BasicBlock*, std::vector<std::pair<AllocaInst*, PHINode*>>> phis_;
  DenseMap<Value*, Value*> values_; ///< Of each variable, where the walk has got to.
  std::vector<std::pair<Value*, Value*>> replaced_; ///< Variables, with their earlier values.
};

bool is_long(const Function& function) {
  const std::size_t variables = count_if(function.getEntryBlock(), IsaPred<AllocaInst>);
  return std::max(function.size(), variables) >= count_in_a_long_function;
}

} // namespace

Result<> promote_in_long_functions(Unit& unit) {
  for (Function& function : unit.module) {
    if (function.isDeclaration() || !is_long(function)) continue;
    EliminateUnreachableBlocks(function);
    Promoter(function).run();
  }
  return {};
}

} // namespace taiga::frontend
