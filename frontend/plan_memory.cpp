#include "frontend/plan_memory.h"

#include "support/debug_info.h"
#include "support/llvm_versions.h"

#include <cstring>
#include <fmt/core.h>
#include <llvm/ADT/IntEqClasses.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/CaptureTracking.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>

namespace taiga::frontend {
namespace {

using namespace llvm;

constexpr std::uint32_t max_array_elements = 4096;
constexpr std::uint64_t max_private_bytes = 16 << 20, max_constant_bytes = 256 << 20;
/// Keeps pointers to x# arrays and to the LDS away from null, at any alignment.
constexpr std::uint32_t null_gap = 0x10000;
static_assert(null_gap == debug_probe::local_bias);

SmallVector<const Value*> objects_of(const Value* pointer) {
  SmallVector<const Value*> objects;
  getUnderlyingObjects(pointer, objects, nullptr, 0);
  return objects;
}

bool is_atomic_operation(const Instruction& instruction) {
  return isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction);
}

const Value* accessed_pointer(const Instruction& instruction) {
  return is_atomic_operation(instruction) ? instruction.getOperand(0)
                                          : getLoadStorePointerOperand(&instruction);
}

const Value* written_pointer(const Instruction& instruction) {
  return isa<LoadInst>(instruction) ? nullptr : accessed_pointer(instruction);
}

bool points_into(const Value* value, unsigned space) {
  return value != nullptr && value->getType()->isPointerTy() &&
         value->getType()->getPointerAddressSpace() == space;
}

bool is_restrict(const Value* object) {
  const auto* argument = dyn_cast<Argument>(object);
  return argument != nullptr && argument->getParent()->getAttributes().hasParamAttr(
                                    argument->getArgNo(), restrict_attribute);
}

class Planner {
public:
  Planner(const Function& function, il::Metadata& metadata)
      : function_(function), layout_(function.getDataLayout()), metadata_(metadata) {}

  Result<MemoryPlan> run(const Options& options) {
    for (const Instruction& instruction : instructions(function_))
      collect_uses(instruction);
    TAIGA_TRY(place_globals(options.target));
    // The debugger reads variables through their addresses, so it must know what those mean.
    const bool is_debugged = options.debug == Debug::with_probes;
    if (is_debugged) plan_.local_bias = null_gap;
    TAIGA_TRY(place_private_variables(is_debugged ? 0 : max_array_elements));
    if (options.optimize) choose_register_arrays();
    // Loads must stay behind their probes.
    if (!metadata_.has_probes && !is_debugged) find_cached_loads();
    set_atomics_apart();
    return std::move(plan_);
  }

private:
  void collect_uses(const Instruction& instruction) {
    const auto is_local = [](const Value* value) { return points_into(value, local_space); };
    for (const Value* operand : instruction.operands()) {
      if (const auto* constant = dyn_cast<Constant>(operand)) collect_uses(*constant);
      plan_.uses_lds |= is_local(operand);
    }
    const bool exposes =
        isa<PtrToIntInst, StoreInst>(instruction) && is_local(instruction.getOperand(0));
    if (exposes || (isa<IntToPtrInst, LoadInst>(instruction) && is_local(&instruction)))
      plan_.local_bias = null_gap;
    if (const auto* variable = dyn_cast<AllocaInst>(&instruction)) variables_.insert(variable);
    if (points_into(getLoadStorePointerOperand(&instruction), private_space))
      accesses_.push_back(&instruction);
  }

  void collect_uses(const Constant& constant) {
    const auto* global = dyn_cast<GlobalVariable>(&constant);
    if (global != nullptr && (!globals_.insert(global) || points_into(global, local_space))) return;
    const bool names_variable = isa<GlobalVariable>(getUnderlyingObject(&constant));
    if (points_into(&constant, local_space) && !names_variable) plan_.local_bias = null_gap;
    if (isa<Function>(constant)) return;
    for (const Value* operand : constant.operands()) {
      if (isa<PtrToIntOperator>(constant) && points_into(operand, local_space))
        plan_.local_bias = null_gap;
      collect_uses(*cast<Constant>(operand));
    }
  }

  taiga::Error over_limit(std::string_view what, std::uint64_t bytes, std::uint64_t limit) const {
    return error_at(function_,
                    fmt::format("kernel '{}' needs {} bytes of {} memory; the limit is {}",
                                metadata_.name, bytes, what, limit));
  }

  Result<> place_globals(const Target& target) {
    const auto alignment = [&](const GlobalVariable* global) {
      return std::max(global->getAlign().valueOrOne(),
                      layout_.getABITypeAlign(global->getValueType()));
    };
    // The most aligned first, which leaves no gaps.
    auto globals = globals_.takeVector();
    std::ranges::sort(globals, std::greater{}, alignment);
    std::uint64_t local_bytes = 0, constant_bytes = 0;
    for (const GlobalVariable* global : globals) {
      if (global->isDeclaration())
        return error_at(function_,
                        fmt::format("'{}' is used but never defined", global->getName().str()));
      std::uint64_t& end = points_into(global, local_space) ? local_bytes : constant_bytes;
      end = alignTo(end, alignment(global));
      plan_.offsets[global] = end;
      for (il::Variable& variable : metadata_.variables)
        if (variable.space == "local" && variable.name == global->getName())
          variable.lds_offset = end;
      end += layout_.getTypeAllocSize(global->getValueType());
    }
    if (local_bytes > target.lds_bytes) return over_limit("__local", local_bytes, target.lds_bytes);
    if (constant_bytes > max_constant_bytes)
      return over_limit("__constant", constant_bytes, max_constant_bytes);
    metadata_.local_bytes = local_bytes;
    metadata_.data.resize(alignTo(constant_bytes, 4));
    for (const GlobalVariable* global : globals)
      if (!points_into(global, local_space))
        write_constant(*global->getInitializer(), plan_.offsets[global]);
    return {};
  }

  void write_constant(const Constant& constant, std::uint32_t offset) {
    char* into = metadata_.data.data() + offset;
    const auto write_bits = [&](const APInt& bits) {
      std::memcpy(into, bits.getRawData(), divideCeil(bits.getBitWidth(), 8));
    };
    if (const auto* data = dyn_cast<ConstantDataSequential>(&constant)) {
      copy(data->getRawDataValues(), into);
    } else if (const auto* integer = dyn_cast<ConstantInt>(&constant)) {
      write_bits(integer->getValue());
    } else if (const auto* real = dyn_cast<ConstantFP>(&constant)) {
      write_bits(real->getValue().bitcastToAPInt());
    } else if (isa<ConstantAggregate>(constant)) {
      auto* record = dyn_cast<StructType>(constant.getType());
      for (unsigned i = 0; i < constant.getNumOperands(); ++i) {
        const auto& member = *cast<Constant>(constant.getOperand(i));
        const std::uint64_t start = record != nullptr
                                        ? layout_.getStructLayout(record)->getElementOffset(i)
                                        : i * layout_.getTypeAllocSize(member.getType());
        write_constant(member, offset + start);
      }
    } else if (constant.getType()->isPointerTy()) {
      const AddressParts address = split_address(&constant, function_);
      if (isa<GlobalVariable>(address.base)) metadata_.data_relocations.push_back(offset);
      if (Operator::getOpcode(address.base) == Instruction::IntToPtr)
        write_constant(*cast<ConstantExpr>(address.base)->getOperand(0), offset);
      else
        write_bits(APInt(32, plan_.offsets.lookup(address.base) + address.constant));
    } else if (isa<PtrToIntOperator>(constant)) {
      write_constant(*cast<Constant>(constant.getOperand(0)), offset);
    }
  }

  /// Joins variables that one access may reach. Class 0 is of those whose address escapes.
  void group_private_variables() {
    DenseMap<const Value*, unsigned>& group = plan_.array_of;
    IntEqClasses classes(variables_.size() + 1);
    for (const auto [i, variable] : enumerate(variables_))
      group[variable] = i + 1;
    bool has_unknown_pointer = false;
    for (const Instruction* access : accesses_) {
      std::optional<unsigned> first;
      for (const Value* object : objects_of(getLoadStorePointerOperand(access))) {
        if (isa<ConstantData>(object)) continue;
        const unsigned member = isa<AllocaInst>(object) ? group[object] : 0;
        has_unknown_pointer |= member == 0;
        first = classes.join(first.value_or(member), member);
      }
      group[access] = first.value_or(0);
    }
    for (const AllocaInst* variable : variables_)
      if (has_unknown_pointer && llvm_versions::may_be_captured(variable))
        classes.join(0, group[variable]);
    classes.compress();
    for (auto& entry : group)
      entry.second = classes[entry.second];
    plan_.arrays.resize(classes.getNumClasses());
  }

  Result<> place_private_variables(std::uint32_t elements_in_scratch) {
    group_private_variables();
    std::uint64_t total = 0;
    Align largest(16);
    for (const AllocaInst* variable : variables_) {
      if (!variable->isStaticAlloca()) return error_at(*variable, "this array has no fixed size");
      const std::uint64_t bytes = *variable->getAllocationSize(layout_);
      total += bytes;
      PrivateArray& array = plan_.arrays[plan_.array_of[variable]];
      plan_.offsets[variable] = alignTo(array.bytes, std::max(variable->getAlign(), Align(4)));
      array.bytes = plan_.offsets[variable] + bytes;
      largest = std::max(largest, variable->getAlign());
    }
    if (total > max_private_bytes) return over_limit("private", total, max_private_bytes);
    for (const Instruction* access : accesses_)
      if (getLoadStoreAlignment(const_cast<Instruction*>(access)) < 16 &&
          !split_address(getLoadStorePointerOperand(access), function_).steps_by(16))
        plan_.arrays[plan_.array_of[access]].element_bytes = 4;

    std::vector<PrivateArray*> smallest_first;
    for (PrivateArray& array : plan_.arrays)
      smallest_first.push_back(&array);
    std::ranges::sort(smallest_first, {}, &PrivateArray::elements);
    std::uint32_t elements = 0;
    for (PrivateArray* array : smallest_first) {
      elements += array->elements();
      array->emulated = elements > elements_in_scratch;
      std::uint32_t& end =
          array->emulated ? metadata_.emulated_private_bytes : metadata_.private_bytes;
      array->address = end + (array->emulated ? 0 : null_gap);
      end += alignTo(array->bytes, largest);
    }
    return {};
  }

  /// A select for each element takes less time than one access to scratch memory, up to a point.
  void choose_register_arrays() {
    constexpr std::uint32_t most_elements = 16, most_bytes = 32 * 4, most_bytes_in_all = 64 * 4;
    DenseSet<unsigned> volatile_arrays;
    for (const Instruction* access : accesses_)
      if (access->isVolatile()) volatile_arrays.insert(plan_.array_of[access]);
    std::uint32_t total = 0;
    for (auto [number, array] : enumerate(plan_.arrays)) {
      const bool is_small = array.elements() <= most_elements && array.bytes <= most_bytes;
      const bool fits = total + array.bytes <= most_bytes_in_all;
      array.in_registers = is_small && fits && !array.emulated && !volatile_arrays.contains(number);
      if (array.in_registers) total += array.bytes;
    }
  }

  void find_cached_loads() {
    DenseSet<const Value*> written;
    bool writes_unknown = false, writes_unrestricted = false;
    for (const Instruction& instruction : instructions(function_)) {
      const Value* pointer = written_pointer(instruction);
      if (!points_into(pointer, global_space)) continue;
      for (const Value* object : objects_of(pointer)) {
        written.insert(object);
        writes_unknown |= !isa<Argument>(object);
        writes_unrestricted |= !is_restrict(object);
      }
    }
    const auto is_unwritten = [&](const Value* object) {
      const auto* argument = dyn_cast<Argument>(object);
      if (argument == nullptr || written.contains(object)) return written.empty();
      if (!is_restrict(argument)) return !writes_unrestricted;
      return metadata_.arguments[argument->getArgNo()].is_const || !writes_unknown;
    };
    for (const Instruction& instruction : instructions(function_)) {
      const auto* load = dyn_cast<LoadInst>(&instruction);
      if (load == nullptr || !load->isSimple()) continue;
      const Value* pointer = load->getPointerOperand();
      if (points_into(pointer, constant_space) ||
          (points_into(pointer, global_space) && all_of(objects_of(pointer), is_unwritten)))
        plan_.cached_loads.insert(load);
    }
  }

  /// Joins the buffers that each access may reach. Class 0 is of all that are not `restrict`.
  /// Gives nothing if some pointer cannot be traced to an argument.
  std::optional<DenseMap<const Instruction*, unsigned>> group_buffers() const {
    DenseMap<const Instruction*, unsigned> group;
    IntEqClasses classes(function_.arg_size() + 1);
    for (const Instruction& instruction : instructions(function_)) {
      const Value* pointer = accessed_pointer(instruction);
      if (!points_into(pointer, global_space) || plan_.cached_loads.contains(&instruction))
        continue;
      for (const Value* object : objects_of(pointer)) {
        const auto* argument = dyn_cast<Argument>(object);
        if (argument == nullptr) return std::nullopt;
        const unsigned member = is_restrict(argument) ? argument->getArgNo() + 1 : 0;
        classes.join(group.try_emplace(&instruction, member).first->second, member);
      }
    }
    for (auto& entry : group)
      entry.second = classes.findLeader(entry.second);
    return group;
  }

  void set_atomics_apart() {
    const auto group = group_buffers();
    if (!group) return;
    DenseSet<unsigned> with_atomics;
    for (const auto& [access, number] : *group)
      if (is_atomic_operation(*access)) with_atomics.insert(number);
    for (const auto& [access, number] : *group)
      if (with_atomics.contains(number)) plan_.arena_accesses.insert(access);
    if (plan_.arena_accesses.size() == group->size()) plan_.arena_accesses.clear();
  }

  const Function& function_;
  const DataLayout& layout_;
  il::Metadata& metadata_;
  MemoryPlan plan_;
  SetVector<const GlobalVariable*> globals_;
  SetVector<const AllocaInst*> variables_;
  std::vector<const Instruction*> accesses_;
};

} // namespace

bool AddressParts::steps_by(std::uint32_t bytes) const {
  return isa<AllocaInst>(base) &&
         all_of(terms, [&](auto term) { return term.second % bytes == 0; });
}

AddressParts split_address(const Value* pointer, const Function& function) {
  llvm_versions::OffsetTerms terms;
  APInt constant(32, 0);
  while (const auto* step = dyn_cast<GEPOperator>(pointer)) {
    step->collectOffset(function.getDataLayout(), 32, terms, constant);
    pointer = step->getPointerOperand();
  }
  AddressParts parts{pointer, {}, std::uint32_t(constant.getZExtValue())};
  for (const auto& [variable, scale] : terms)
    parts.terms.emplace_back(variable, scale.getZExtValue());
  return parts;
}

Result<MemoryPlan> plan_memory(const Function& function, const Options& options,
                               il::Metadata& metadata) {
  return Planner(function, metadata).run(options);
}

} // namespace taiga::frontend
