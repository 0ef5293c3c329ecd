#include "frontend/passes.h"
#include "support/llvm_versions.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/DivisionByConstantInfo.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/IntegerDivision.h>

namespace taiga::frontend {
namespace {

using namespace llvm;
using Operands = SmallVector<Value*, 3>;

unsigned width(const Value* value) { return value->getType()->getScalarSizeInBits(); }

/// Builds the replacement of one instruction. A null result means that it stays.
class Expander {
public:
  Expander(Instruction& instruction, const Options& options)
      : instruction_(instruction), options_(options), ir_(&instruction) {}

  Value* expand() {
    if (const auto* intrinsic = dyn_cast<IntrinsicInst>(&instruction_)) {
      if (Value* value = integer_intrinsic(*intrinsic)) return value;
      return float_intrinsic(*intrinsic);
    }
    switch (instruction_.getOpcode()) {
    case Instruction::UDiv:
    case Instruction::URem:
    case Instruction::SDiv:
    case Instruction::SRem: return integer_division();
    case Instruction::FDiv: return float_division();
    case Instruction::UIToFP:
    case Instruction::SIToFP:
    case Instruction::FPToUI:
    case Instruction::FPToSI: return conversion();
    default: return nullptr;
    }
  }

private:
  Value* operand(unsigned index) const { return instruction_.getOperand(index); }
  static Value* constant_like(const Value* value, std::uint64_t number) {
    return ConstantInt::get(value->getType(), number);
  }
  static Value* constant_like(const Value* value, const APInt& number) {
    return ConstantInt::get(value->getType(), number);
  }
  Value* resize(Value* value, unsigned bits, bool is_signed = false) {
    return ir_.CreateIntCast(value, value->getType()->getWithNewBitWidth(bits), is_signed);
  }

  template <class Scalar> Value* each_element(Scalar scalar) {
    const auto* call = dyn_cast<CallInst>(&instruction_);
    const User::const_op_range uses = call ? call->args() : std::as_const(instruction_).operands();
    const Operands whole(uses);
    const auto* vector = dyn_cast<FixedVectorType>(instruction_.getType());
    if (vector == nullptr) return scalar(whole);
    Value* result = PoisonValue::get(instruction_.getType());
    for (unsigned i = 0; i < vector->getNumElements(); ++i) {
      Operands elements;
      for (Value* value : whole)
        elements.push_back(value->getType()->isVectorTy() ? ir_.CreateExtractElement(value, i)
                                                          : value);
      result = ir_.CreateInsertElement(result, scalar(elements), i);
    }
    return result;
  }

  /// Calls a function of builtins/helpers.cl.
  Value* call_helper(const Twine& name, Type* result, ArrayRef<Value*> arguments) {
    SmallVector<Type*> types;
    for (const Value* argument : arguments)
      types.push_back(argument->getType());
    return ir_.CreateCall(instruction_.getModule()->getOrInsertFunction(
                              ("__taiga_" + name).str(), FunctionType::get(result, types, false)),
                          arguments);
  }

  Value* call_float_helper(const Twine& name) {
    Type* type = instruction_.getType()->getScalarType();
    return each_element([&](const Operands& in) {
      return call_helper(name + "_f" + Twine(width(&instruction_)), type, in);
    });
  }

  Value* high_product(Value* a, const APInt& b, bool is_signed) {
    const unsigned bits = width(a);
    Value* product = ir_.CreateMul(resize(a, 2 * bits, is_signed),
                                   resize(constant_like(a, b), 2 * bits, is_signed));
    return resize(ir_.CreateLShr(product, bits), bits);
  }

  Value* unsigned_quotient(Value* a, Value* b) {
    const auto* constant = dyn_cast<ConstantInt>(b);
    if (constant != nullptr && !constant->isZero()) {
      const APInt& divisor = constant->getValue();
      if (divisor.isPowerOf2()) return ir_.CreateLShr(a, divisor.logBase2());
      const auto magic = UnsignedDivisionByConstantInfo::get(divisor);
      Value* q = high_product(ir_.CreateLShr(a, magic.PreShift), magic.Magic, false);
      if (magic.IsAdd) q = ir_.CreateAdd(ir_.CreateLShr(ir_.CreateSub(a, q), 1), q);
      return ir_.CreateLShr(q, magic.PostShift);
    }
    return width(a) == 32 ? ir_.CreateUDiv(a, b) : call_helper("divide_u64", a->getType(), {a, b});
  }

  Value* signed_quotient(Value* a, Value* b) {
    const unsigned top = width(a) - 1;
    const auto* constant = dyn_cast<ConstantInt>(b);
    if (constant != nullptr && constant->getValue().sgt(1)) {
      const APInt& divisor = constant->getValue();
      if (divisor.isPowerOf2()) {
        Value* bias = ir_.CreateAnd(ir_.CreateAShr(a, top), divisor - 1);
        return ir_.CreateAShr(ir_.CreateAdd(a, bias), divisor.logBase2());
      }
      const auto magic = SignedDivisionByConstantInfo::get(divisor);
      Value* q = high_product(a, magic.Magic, true);
      if (magic.Magic.isNegative()) q = ir_.CreateAdd(q, a);
      return ir_.CreateAdd(ir_.CreateAShr(q, magic.ShiftAmount), ir_.CreateLShr(a, top));
    }
    const auto negate_if = [&](Value* value, Value* sign) {
      return ir_.CreateSub(ir_.CreateXor(value, sign), sign);
    };
    Value* sign_a = ir_.CreateAShr(a, top);
    Value* sign_b = ir_.CreateAShr(b, top);
    Value* size_a = negate_if(a, sign_a);
    Value* size_b = negate_if(b, sign_b);
    Value* size = unsigned_quotient(size_a, size_b);
    return negate_if(size, ir_.CreateXor(sign_a, sign_b));
  }

  Value* integer_division() {
    const unsigned opcode = instruction_.getOpcode(), bits = width(&instruction_);
    const bool is_signed = opcode == Instruction::SDiv || opcode == Instruction::SRem;
    const bool is_remainder = opcode == Instruction::URem || opcode == Instruction::SRem;
    if (bits > 64 || (bits <= 32 && !is_signed && !isa<Constant>(operand(1)))) return nullptr;
    return each_element([&](const Operands& in) {
      Value* a = resize(in[0], alignTo(bits, 32), is_signed);
      Value* b = resize(in[1], alignTo(bits, 32), is_signed);
      Value* q = is_signed ? signed_quotient(a, b) : unsigned_quotient(a, b);
      return resize(is_remainder ? ir_.CreateSub(a, ir_.CreateMul(q, b)) : q, bits);
    });
  }

  Value* float_division() {
    if (width(&instruction_) == 64) return call_float_helper("divide");
    if (width(&instruction_) != 32) return nullptr;
    if (options_.exact_division) return call_float_helper("exact_divide");
    if (instruction_.hasAllowReciprocal()) return nullptr;
    // IL's div multiplies by a reciprocal, which is flushed to zero for a divisor above 2^126.
    // The quotient would be flushed too if the dividend is small.
    const APFloat* constant = nullptr;
    using namespace PatternMatch;
    if (match(operand(0), m_APFloat(constant)) && abs(*constant) <= APFloat(1.0F)) return nullptr;
    if (match(operand(1), m_APFloat(constant)) && constant->isNormal() && ilogb(*constant) < 126)
      return ir_.CreateFMul(operand(0),
                            ConstantFP::get(instruction_.getType(), APFloat(1.0F) / *constant));
    return call_float_helper("divide");
  }

  Value* conversion() {
    const bool to_float = instruction_.getType()->isFPOrFPVectorTy();
    const bool is_signed = isa<SIToFPInst, FPToSIInst>(instruction_);
    const unsigned float_bits = width(to_float ? &instruction_ : operand(0));
    const unsigned integer_bits = width(to_float ? operand(0) : &instruction_);
    const unsigned rounded = PowerOf2Ceil(std::max(integer_bits, 32U));
    if (rounded > 128 || (rounded == 32 && float_bits == 32)) return nullptr;
    const std::string integer = (is_signed ? "i" : "u") + std::to_string(rounded);
    const std::string real = "f" + std::to_string(float_bits);
    return each_element([&](const Operands& in) {
      if (to_float)
        return call_helper(integer + "_to_" + real, instruction_.getType()->getScalarType(),
                           resize(in[0], rounded, is_signed));
      return resize(call_helper(real + "_to_" + integer, ir_.getIntNTy(rounded), in[0]),
                    integer_bits);
    });
  }

  /// Each class is a range of bit patterns, and neighbours share one test.
  Value* test_class(Value* number, unsigned classes) {
    if ((classes & fcPosZero) != 0) return ir_.CreateNot(test_class(number, ~classes & fcAllFlags));
    const fltSemantics& format = number->getType()->getScalarType()->getFltSemantics();
    const APInt zero(width(number), 0), infinity = APFloat::getInf(format).bitcastToAPInt();
    const APInt normal = APFloat::getSmallestNormalized(format).bitcastToAPInt();
    const APInt quiet = APFloat::getQNaN(format).bitcastToAPInt();
    const APInt sign = APInt::getSignMask(width(number));
    const std::pair<FPClassTest, APInt> starts[] = {
        {fcPosZero, zero},    {fcPosSubnormal, zero + 1}, {fcPosNormal, normal},
        {fcPosInf, infinity}, {fcSNan, infinity + 1},     {fcQNan, quiet}};
    const bool ignores_sign = fneg(FPClassTest(classes)) == classes;
    Value* bits =
        ir_.CreateBitCast(number, number->getType()->getWithNewType(ir_.getIntNTy(width(number))));
    if (ignores_sign) bits = ir_.CreateAnd(bits, ~sign);

    std::vector<APInt> edges; // Where each range starts and ends.
    const auto pass = [&](FPClassTest kind, const APInt& start) {
      if (((classes & kind) != 0) == (edges.size() % 2 == 0)) edges.push_back(start);
    };
    for (const auto& [kind, start] : starts)
      pass(kind, start);
    if (!ignores_sign)
      for (const auto& [kind, start] : starts)
        pass(fneg(kind), start | sign);
    pass(fcNone, zero);

    Value* result = Constant::getNullValue(instruction_.getType());
    for (std::size_t i = 0; i < edges.size(); i += 2) {
      Value* above = ir_.CreateSub(bits, constant_like(bits, edges[i]));
      Value* length = constant_like(bits, edges[i + 1] - edges[i]);
      result = ir_.CreateOr(ir_.CreateICmpULT(above, length), result);
    }
    return result;
  }

  Value* float_intrinsic(const IntrinsicInst& call) {
    const Intrinsic::ID id = call.getIntrinsicID();
    const StringRef name = Intrinsic::getBaseName(id).substr(sizeof "llvm");
    const bool is_double = width(&call) == 64;
    switch (id) {
    case Intrinsic::is_fpclass:
      return test_class(operand(0), cast<ConstantInt>(operand(1))->getZExtValue());
    case Intrinsic::fma: return options_.target.has_fp64 ? nullptr : call_float_helper(name);
    case Intrinsic::round: return call_float_helper(name);
    case Intrinsic::floor:
    case Intrinsic::ceil:
    case Intrinsic::trunc:
    case Intrinsic::rint: return is_double ? call_float_helper(name) : nullptr;
    default: return nullptr;
    }
  }

  /// Joins the high bits of one value to the low bits of another.
  Value* funnel_shift(bool left) {
    const unsigned bits = width(&instruction_);
    Value* count = isPowerOf2_32(bits)
                       ? ir_.CreateAnd(operand(2), bits - 1)
                       : ir_.CreateURem(operand(2), constant_like(operand(2), bits));
    Value* rest = ir_.CreateSub(constant_like(count, bits - 1), count);
    // The other operand moves in two steps, since one shift by the whole width is poison.
    Value* high =
        left ? ir_.CreateShl(operand(0), count) : ir_.CreateShl(ir_.CreateShl(operand(0), 1), rest);
    Value* low = left ? ir_.CreateLShr(ir_.CreateLShr(operand(1), 1), rest)
                      : ir_.CreateLShr(operand(1), count);
    return ir_.CreateOr(high, low);
  }

  /// The wrapped result, and whether it overflowed.
  std::pair<Value*, Value*> with_overflow(const BinaryOpIntrinsic& call) {
    Value *a = operand(0), *b = operand(1);
    Value* result = ir_.CreateBinOp(call.getBinaryOp(), a, b);
    if (call.getBinaryOp() == Instruction::Mul) {
      const auto widen = [&](Value* value) { return resize(value, 2 * width(a), call.isSigned()); };
      return {result, ir_.CreateICmpNE(ir_.CreateMul(widen(a), widen(b)), widen(result))};
    }
    const bool adds = call.getBinaryOp() == Instruction::Add;
    if (!call.isSigned())
      return {result, adds ? ir_.CreateICmpULT(result, a) : ir_.CreateICmpULT(a, b)};
    // A sum overflows if its sign is that of neither term. a - b is the sum a = result + b.
    Value* differs_from_a = ir_.CreateXor(result, a);
    Value* differs_from_b = ir_.CreateXor(adds ? result : a, b);
    return {result, ir_.CreateIsNeg(ir_.CreateAnd(differs_from_a, differs_from_b))};
  }

  Value* saturate(const SaturatingInst& call) {
    const auto [result, overflowed] = with_overflow(call);
    const unsigned bits = width(result);
    Value* limit = call.getBinaryOp() == Instruction::Add
                       ? constant_like(result, APInt::getMaxValue(bits))
                       : constant_like(result, 0);
    if (call.isSigned())
      limit = ir_.CreateXor(ir_.CreateAShr(operand(0), bits - 1), APInt::getSignedMaxValue(bits));
    return ir_.CreateSelect(overflowed, limit, result);
  }

  Value* reduce(Instruction::BinaryOps operation) {
    const unsigned lanes = cast<FixedVectorType>(operand(0)->getType())->getNumElements();
    Value* result = ir_.CreateExtractElement(operand(0), std::uint64_t{0});
    for (unsigned i = 1; i < lanes; ++i)
      result = ir_.CreateBinOp(operation, result, ir_.CreateExtractElement(operand(0), i));
    return result;
  }

  Value* integer_intrinsic(const IntrinsicInst& call) {
    if (const auto* saturating = dyn_cast<SaturatingInst>(&call)) return saturate(*saturating);
    if (const auto* overflowing = dyn_cast<WithOverflowInst>(&call)) {
      const auto [result, overflowed] = with_overflow(*overflowing);
      return ir_.CreateInsertValue(
          ir_.CreateInsertValue(PoisonValue::get(call.getType()), result, 0), overflowed, 1);
    }
    if (const auto* order = dyn_cast<CmpIntrinsic>(&call)) {
      const auto is = [&](CmpInst::Predicate predicate) {
        return resize(ir_.CreateICmp(predicate, operand(0), operand(1)), width(&call));
      };
      return ir_.CreateSub(is(order->getGTPredicate()), is(order->getLTPredicate()));
    }
    const Intrinsic::ID id = call.getIntrinsicID();
    if (id == Intrinsic::vector_reduce_and) return reduce(Instruction::And);
    if (id == Intrinsic::vector_reduce_or) return reduce(Instruction::Or);
    if (id != Intrinsic::fshl && id != Intrinsic::fshr) return nullptr;
    return width(&call) == 32 ? nullptr : funnel_shift(id == Intrinsic::fshl);
  }

  Instruction& instruction_;
  const Options& options_;
  IRBuilder<> ir_;
};

/// Copies or fills `count` units from byte `start` on.
void transfer(MemIntrinsic& call, Type* unit, Value* start, Value* count, Align alignment) {
  IRBuilder<> ir(&call);
  const auto move_one = [&](Value* index) {
    const auto at = [&](Value* base) {
      return ir.CreateGEP(unit, ir.CreatePtrAdd(base, start), index);
    };
    Value* value = nullptr;
    if (const auto* copy = dyn_cast<MemTransferInst>(&call)) {
      value = ir.CreateAlignedLoad(unit, at(copy->getRawSource()), alignment, call.isVolatile());
    } else {
      const unsigned bits = unit->getIntegerBitWidth();
      value = ir.CreateMul(ir.CreateZExt(cast<MemSetInst>(call).getValue(), unit),
                           ir.getInt(APInt::getSplat(bits, APInt(8, 1))));
    }
    ir.CreateAlignedStore(value, at(call.getRawDest()), alignment, call.isVolatile());
  };
  constexpr unsigned most_unrolled = 64;
  if (const auto* known = dyn_cast<ConstantInt>(count);
      known && known->getZExtValue() <= most_unrolled) {
    for (unsigned i = 0; i < known->getZExtValue(); ++i)
      move_one(ir.getInt32(i));
    return;
  }
  Instruction* guarded = SplitBlockAndInsertIfThen(ir.CreateIsNotNull(count), &call, false);
  const auto [body, index] =
      SplitBlockAndInsertSimpleForLoop(count, llvm_versions::split_point(*guarded));
  ir.SetInsertPoint(body->getParent(), body->getIterator());
  move_one(index);
}

void expand_block_transfer(MemIntrinsic& call) {
  IRBuilder<> ir(&call);
  Align alignment = std::min(call.getDestAlign().valueOrOne(), Align(16));
  if (const auto* copy = dyn_cast<MemTransferInst>(&call))
    alignment = std::min(alignment, copy->getSourceAlign().valueOrOne());
  Value* bytes = ir.CreateZExtOrTrunc(call.getLength(), ir.getInt32Ty());
  Value* done = ir.getInt32(0);
  for (const unsigned unit : {16U, 4U, 2U, 1U}) {
    if (std::min(unit, 4U) > alignment.value()) continue;
    ir.SetInsertPoint(&call);
    Value* count = ir.CreateLShr(ir.CreateSub(bytes, done), Log2_32(unit));
    Value* end = ir.CreateAnd(bytes, ~(unit - 1));
    transfer(call, ir.getIntNTy(8 * unit), done, count, std::min(alignment, Align(unit)));
    done = end;
  }
  call.eraseFromParent();
}

void expand(Instruction& instruction, const Options& options) {
  if (isa<MemCpyInst, MemSetInst>(instruction)) {
    expand_block_transfer(cast<MemIntrinsic>(instruction));
  } else if (Value* value = Expander(instruction, options).expand()) {
    instruction.replaceAllUsesWith(value);
    instruction.eraseFromParent();
  } else if (instruction.isIntDivRem() && width(&instruction) > 64 &&
             !instruction.getType()->isVectorTy()) {
    // Clang's `long long` has 128 bits.
    const unsigned opcode = instruction.getOpcode();
    const bool divides = opcode == Instruction::UDiv || opcode == Instruction::SDiv;
    (divides ? expandDivision : expandRemainder)(cast<BinaryOperator>(&instruction));
  }
}

} // namespace

Result<> expand_operations(Unit& unit) {
  for (const Kernel& kernel : unit.kernels) {
    std::vector<Instruction*> original;
    for (Instruction& instruction : instructions(kernel.function))
      original.push_back(&instruction);
    for (Instruction* instruction : original)
      expand(*instruction, unit.options);
  }
  return {};
}

} // namespace taiga::frontend
