#include "frontend/emitter.h"

#include <llvm/IR/CFG.h>
#include <llvm/IR/DebugInfoMetadata.h>

namespace taiga::frontend {

using il::Opcode;

Result<il::Program> emit_il(const Kernel& kernel, const Options& options) {
  return Emitter(kernel, options).run();
}

Result<il::Program> Emitter::run() {
  auto plan = plan_memory(function_, options_, metadata_);
  if (!plan) return plan.error();
  plan_ = std::move(*plan);
  declare_resources();
  for (const llvm::Argument& argument : function_.args())
    if (!argument.use_empty()) values_[&argument] = argument_value(argument);
  for (const Step& step : structurize(function_))
    emit_step(step);
  if (error_) return *error_;
  return il::Program{il::Mode::compute, il_.finish(), std::move(metadata_), std::move(files_)};
}

void Emitter::declare_resources() {
  const auto& required = metadata_.required_group_size;
  // A larger size is an error of the launch, not of the build.
  const double required_items = double(required[0]) * required[1] * required[2];
  if (required[0] != 0 && required_items <= options_.target.max_group_size)
    il_.declare(Opcode::dcl_num_thread_per_group, {}, {required.begin(), required.end()});
  else
    il_.declare(Opcode::dcl_max_thread_per_group, {}, {options_.target.max_group_size});
  if (plan_.uses_lds)
    il_.declare(Opcode::dcl_lds, {.id = lds_id},
                {std::uint32_t(llvm::alignTo(metadata_.local_bytes, 4))});
  for (const auto& [number, array] : llvm::enumerate(plan_.arrays))
    if (!array.emulated && array.bytes != 0)
      il_.declare(Opcode::dcl_indexed_temp_array,
                  il::Register{il::RegisterKind::indexed_temp, std::uint32_t(number), std::nullopt,
                               array.elements()});
}

Word Emitter::block_number(const llvm::BasicBlock* block) {
  return block_numbers_.try_emplace(block, block_numbers_.size()).first->second;
}

void Emitter::emit_step(const Step& step) {
  const auto test = [&](Opcode opcode, Word condition) { il_.statement(opcode, {{{condition}}}); };
  const auto is_target = [&] {
    return il_.op(Opcode::ieq, {next_block_, block_number(step.block)});
  };
  switch (step.kind) {
  case Step::Kind::code: return emit_block(*step.block);
  case Step::Kind::if_branch:
    return test(step.when ? Opcode::if_logicalnz : Opcode::if_logicalz, conditions_[step.block]);
  case Step::Kind::break_if:
    return test(step.when ? Opcode::break_logicalnz : Opcode::break_logicalz,
                conditions_[step.block]);
  case Step::Kind::set_target: return il_.move(next_block_, block_number(step.block));
  case Step::Kind::if_target: return test(Opcode::if_logicalnz, is_target());
  case Step::Kind::break_if_target: return test(Opcode::break_logicalnz, is_target());
  case Step::Kind::else_: return il_.statement(Opcode::else_);
  case Step::Kind::end_if: return il_.statement(Opcode::endif);
  case Step::Kind::loop: return il_.statement(Opcode::whileloop);
  case Step::Kind::break_loop: return il_.statement(Opcode::break_);
  case Step::Kind::end_loop: return il_.statement(Opcode::endloop);
  }
}

/// The registers in which a phi's predecessors leave their values. They are apart from the phi's
/// own, so a block can fill them before it knows which way it branches.
Scalars& Emitter::phi_inputs(const llvm::PHINode& phi) {
  Scalars& inputs = phi_inputs_[&phi];
  if (inputs.empty())
    for (const unsigned width : widths(phi.getType()))
      inputs.push_back({il_.fresh(llvm::divideCeil(width, 32)), width,
                        width == 1 ? Extension::sign : Extension::unknown});
  return inputs;
}

void Emitter::emit_block(const llvm::BasicBlock& block) {
  for (const llvm::Instruction& instruction : block) {
    current_ = &instruction;
    set_location(instruction);
    if (instruction.isTerminator()) break;
    Scalars result;
    if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(&instruction)) {
      result = phi_inputs(*phi);
      for (Scalar& part : result)
        for (Word& word : part.words)
          word = il_.op(Opcode::mov, {word});
    } else {
      result = emit(instruction);
    }
    if (!instruction.use_empty()) values_[&instruction] = std::move(result);
  }

  const auto* branch = llvm::dyn_cast<llvm::BranchInst>(block.getTerminator());
  if (branch == nullptr) return;
  if (branch->isConditional())
    conditions_[&block] = integers_.truth(scalar(branch->getCondition()));
  for (const llvm::BasicBlock* successor : successors(&block))
    pass_phi_inputs(block, *successor);
}

void Emitter::pass_phi_inputs(const llvm::BasicBlock& from, const llvm::BasicBlock& to) {
  for (const llvm::PHINode& phi : to.phis()) {
    const Scalars incoming = value(phi.getIncomingValueForBlock(&from));
    for (const auto& [input, part] : llvm::zip(phi_inputs(phi), incoming)) {
      const Scalar extended = integers_.extended(part, input.extension);
      for (const auto& [variable, word] : llvm::zip(input.words, extended.words))
        il_.move(variable, word);
    }
  }
}

void Emitter::set_location(const llvm::Instruction& instruction) {
  const llvm::DILocation* location = instruction.getDebugLoc();
  if (location == nullptr || location->getLine() == 0) return;
  auto file = llvm::find(files_, location->getFilename());
  if (file == files_.end()) file = files_.insert(file, location->getFilename().str());
  il_.set_location(
      {std::uint32_t(file - files_.begin()), location->getLine(), location->getColumn()});
}

Scalars Emitter::refuse(const std::string& message) {
  if (!error_) error_ = error_at(*current_, message);
  return zeros(current_->getType());
}

std::vector<unsigned> Emitter::widths(llvm::Type* type) const {
  if (type->isVoidTy()) return {};
  if (const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type))
    return std::vector(vector->getNumElements(), widths(vector->getElementType())[0]);
  if (!type->isAggregateType()) return {unsigned(layout_.getTypeSizeInBits(type))};
  std::vector<unsigned> all;
  for (unsigned i = 0; i < (type->isArrayTy() ? type->getArrayNumElements() : 1); ++i)
    for (llvm::Type* member : type->subtypes())
      llvm::append_range(all, widths(member));
  return all;
}

Scalars Emitter::zeros(llvm::Type* type) const {
  Scalars parts;
  for (const unsigned width : widths(type))
    parts.push_back({Words(llvm::divideCeil(width, 32), 0), width, Extension::zeros});
  return parts;
}

Scalars Emitter::value(const llvm::Value* value) {
  if (llvm::isa<llvm::AllocaInst, llvm::GlobalVariable>(value))
    return {from_word(variable_address(*value))};
  if (const auto* constant = llvm::dyn_cast<llvm::Constant>(value))
    return constant_value(*constant);
  return values_.at(value);
}

Scalars Emitter::constant_value(const llvm::Constant& constant) {
  if (llvm::isa<llvm::ConstantInt, llvm::ConstantFP>(constant)) {
    const auto* real = llvm::dyn_cast<llvm::ConstantFP>(&constant);
    const llvm::APInt bits = real ? real->getValue().bitcastToAPInt() : constant.getUniqueInteger();
    const unsigned width = bits.getBitWidth();
    Scalar number{{}, width, Extension::zeros};
    for (unsigned at = 0; at < width; at += 32)
      number.words.emplace_back(bits.extractBitsAsZExtValue(std::min(32U, width - at), at));
    return {number};
  }
  if (const auto* expression = llvm::dyn_cast<llvm::ConstantExpr>(&constant)) {
    if (llvm::isa<llvm::GEPOperator>(expression)) return {from_word(address(expression))};
    const std::unique_ptr<llvm::Instruction, llvm::ValueDeleter> instruction(
        expression->getAsInstruction());
    return emit(*instruction);
  }
  if (!llvm::isa<llvm::ConstantAggregate, llvm::ConstantDataSequential>(constant))
    return zeros(constant.getType());
  Scalars parts;
  for (unsigned i = 0; const llvm::Constant* member = constant.getAggregateElement(i); ++i)
    llvm::append_range(parts, value(member));
  return parts;
}

Scalars Emitter::argument_value(const llvm::Argument& argument) {
  const il::Argument& description = metadata_.arguments[argument.getArgNo()];
  Words all = constant_words(1, description.offset, layout_.getTypeStoreSize(argument.getType()));
  if (description.kind == il::ArgumentKind::local_pointer)
    all[0] = il_.op(Opcode::iadd, {all[0], plan_.local_bias});
  return from_words(all, argument.getType());
}

Word Emitter::variable_address(const llvm::Value& variable) {
  const std::uint32_t offset = plan_.offsets.lookup(&variable);
  if (variable.getType()->getPointerAddressSpace() == local_space) return plan_.local_bias + offset;
  if (!llvm::isa<llvm::AllocaInst>(variable))
    return il_.op(Opcode::iadd, {constant_word(0, 16 * il::cb0::segments), offset});
  const PrivateArray& array = plan_.arrays[plan_.array_of.at(&variable)];
  if (!array.emulated) return array.address + offset;
  const std::uint32_t element = 16 * il::cb0::private_memory;
  const Word start =
      il_.op(Opcode::umad, {Word(il::RegisterKind::flat_absolute_id, 0, 0),
                            constant_word(0, element + 4), constant_word(0, element)});
  return il_.op(Opcode::iadd, {start, array.address + offset});
}

} // namespace taiga::frontend
