#include "device/jit/value.h"

#include "device/jit/fences.h"
#include "device/plan/nans.h"

#include <bit>
#include <cmath>

namespace taiga::device::jit {
namespace {

/// AVX-512 interleaves in any order, and shuffles its masks only with difficulty.
bool reorders_doubles() { return Ir::current().target.vectors != HostVectors::avx512; }

/// The first two lanes of every four come first, and then the other two.
unsigned lane_at(unsigned place, unsigned lanes) {
  if (!reorders_doubles()) return place;
  const unsigned half = lanes / 2;
  return place % half / 2 * 4 + place / half * 2 + place % 2;
}

unsigned place_of(unsigned lane, unsigned lanes) {
  if (!reorders_doubles()) return lane;
  return lane / 2 % 2 * (lanes / 2) + lane / 4 * 2 + lane % 2;
}

Ref reordered(Ref vector, unsigned (*pick)(unsigned, unsigned)) {
  const unsigned lanes = Ir::lanes_of(vector);
  if (lanes == 0 || !reorders_doubles()) return vector;
  return Ir::current().shuffle(vector, vector, lanes, [&](unsigned i) { return pick(i, lanes); });
}

U half_of(D a, unsigned half) {
  Ir& ir = Ir::current();
  const unsigned lanes = a.lanes();
  if (lanes == 0) return convert<std::uint32_t>(bit_as<std::uint64_t>(a) >> 32 * half);
  Ref dwords = ir.cast(a.ref, ir.type<std::uint32_t>(2 * lanes));
  return U::of(
      ir.shuffle(dwords, dwords, lanes, [&](unsigned i) { return 2 * place_of(i, lanes) + half; }));
}

template <class T> Value<T> all_ones_if(Ref truths) {
  Ir& ir = Ir::current();
  return Value<T>::of(LLVMBuildSExt(ir.builder, truths, ir.type<T>(Ir::lanes_of(truths)), ""));
}

bool has_shortcut(U a) { return Ir::current().any_nan.contains(a.ref); }

U noted(U bits, F same_but_for_nans) {
  Ir::current().any_nan[bits.ref] = same_but_for_nans.ref;
  return bits;
}

/// Whether LLVM might fold the operand in a way that forgets to flush a denormal.
bool is_risky(F a, bool all_constant) {
  if (LLVMIsConstant(a.ref) == 0) return !is_computed(a.ref);
  Ref scalar = a.lanes() == 0 ? a.ref : LLVMGetAggregateElement(a.ref, 0);
  if (all_constant || LLVMIsAConstantFP(scalar) == nullptr) return true;
  LLVMBool inexact = 0;
  const auto value = float(LLVMConstRealGetDouble(scalar, &inexact));
  return !std::isnormal(value) || std::abs(value) == 1;
}

/// Whether the two are comparisons of the same values in the same way.
bool are_same_test(Ref a, Ref b) {
  return LLVMIsAICmpInst(a) != nullptr && LLVMIsAICmpInst(b) != nullptr &&
         LLVMGetICmpPredicate(a) == LLVMGetICmpPredicate(b) &&
         LLVMGetOperand(a, 0) == LLVMGetOperand(b, 0) &&
         LLVMGetOperand(a, 1) == LLVMGetOperand(b, 1);
}

/// The double that two halves were cut from, or a choice among such doubles. The machine chooses
/// one half at a time, for which the host would take both doubles apart and put the result
/// together.
std::optional<Ir::Double> known_double(Ref low, Ref high) {
  auto& known = Ir::current().doubles;
  if (const auto found = known.find(low); found != known.end() && found->second.high == high)
    return found->second;
  // A choice of scalars may lie before the loop, where a new one would not be in reach.
  if (Ir::lanes_of(low) == 0) return std::nullopt;
  if (LLVMIsASelectInst(low) == nullptr || LLVMIsASelectInst(high) == nullptr ||
      !are_same_test(LLVMGetOperand(low, 0), LLVMGetOperand(high, 0)))
    return std::nullopt;
  const auto known_side = [&](unsigned side) {
    return known_double(LLVMGetOperand(low, side), LLVMGetOperand(high, side));
  };
  const auto joined_side = [&](unsigned side) {
    Ref whole = join(U::of(LLVMGetOperand(low, side)), U::of(LLVMGetOperand(high, side))).ref;
    return Ir::Double{nullptr, whole, whole};
  };
  const std::optional<Ir::Double> first = known_side(1), second = known_side(2);
  if (!first && !second) return std::nullopt;
  const Ir::Double a = first ? *first : joined_side(1), b = second ? *second : joined_side(2);
  const auto choose = [&](Ref one, Ref other) {
    return select(B::of(LLVMGetOperand(low, 0)), D::of(one), D::of(other)).ref;
  };
  return known[low] = {high, choose(a.exact, b.exact), choose(a.any_nan, b.any_nan)};
}

template <class T, class Mask>
std::optional<Value<T>> scaled_by(std::string_view instruction, Value<T> x, Value<T> exponent) {
  constexpr unsigned width = 64 / sizeof(T), current_rounding = 4;
  Ir& ir = Ir::current();
  const unsigned lanes = std::max(x.lanes(), exponent.lanes());
  if (ir.target.instructions != HostVectors::avx512 || lanes < width) return std::nullopt;
  match_lanes(x.ref, exponent.ref);
  std::vector<Ref> parts;
  for (unsigned first = 0; first < lanes; first += width) {
    const auto part = [&](Ref all) {
      return ir.shuffle(all, all, width, [&](unsigned i) { return first + i; });
    };
    Ref every_lane = LLVMConstAllOnes(ir.type<Mask>());
    parts.push_back(ir.intrinsic(
        instruction, {},
        {part(x.ref), part(exponent.ref), part(x.ref), every_lane, U(current_rounding).ref}));
  }
  return Value<T>::of(ir.concatenate(std::move(parts)));
}

/// As bits_of, with another NaN than the default one.
U bits_with_nan(F a, F nan) {
  return noted(select(is_nan(a), bit_as<std::uint32_t>(nan), bit_as<std::uint32_t>(a)), a);
}

std::array<U, 2> bits_with_nan(D a, D nan) {
  // Not by select(), which would take the test into the order of the lanes and back.
  Ir& ir = Ir::current();
  match_lanes(a.ref, nan.ref);
  Ref test = LLVMBuildFCmp(ir.builder, LLVMRealUNO, a.ref, a.ref, "");
  const std::array halves = halves_of(D::of(LLVMBuildSelect(ir.builder, test, nan.ref, a.ref, "")));
  ir.doubles[halves[0].ref].any_nan = a.ref;
  return halves;
}

/// A double that has the halves' exact bits in the lanes where they are a NaN. For a result of
/// arithmetic it is a constant, so that passing the NaN on costs nothing.
D nan_of(U low, U high) {
  const std::optional<Ir::Double> known = known_double(low.ref, high.ref);
  const bool was_replaced = known && LLVMIsASelectInst(known->exact) != nullptr &&
                            LLVMGetOperand(known->exact, 2) == known->any_nan;
  return was_replaced ? D::of(LLVMGetOperand(known->exact, 1)) : with_halves(low, high);
}

template <auto function, auto own_nan = nullptr> std::array<U, 2> call(std::span<const U> in) {
  const bool all_constant = std::ranges::all_of(in, [](U a) { return LLVMIsConstant(a.ref) != 0; });
  const auto result = call_with_rows(function, [&]<class P>(unsigned row) {
    if constexpr (type_of<P> == isa::AluType::f64) {
      return double_of(in[row], in[row + 1]);
    } else if constexpr (type_of<P> == isa::AluType::f32) {
      const F value = float_of(in[row]);
      return is_risky(value, all_constant) ? opaque(value) : value;
    } else {
      return bit_as<typename P::Element>(in[row]);
    }
  });
  using R = typename decltype(result)::Element;
  const bool has_lone_double = in.size() < 4;
  const auto exact = [&]<class P>(unsigned row) {
    if constexpr (type_of<P> == isa::AluType::f64)
      return (has_lone_double ? nan_of : with_halves)(in[row], in[row + 1]);
    else
      return in[row];
  };
  if constexpr (!std::is_null_pointer_v<decltype(own_nan)>)
    return {bits_with_nan(result, call_with_rows(own_nan, exact))};
  else if constexpr (std::is_same_v<R, double>)
    return bits_of(result);
  else if constexpr (std::is_same_v<R, float>)
    return {bits_of(result)};
  else if constexpr (std::is_same_v<R, bool>)
    return {all_ones_if<std::uint32_t>(result.ref)};
  else
    return {bit_as<std::uint32_t>(result)};
}

} // namespace

Ref in_double_order(Ref vector) { return reordered(vector, lane_at); }
Ref in_lane_order(Ref vector) { return reordered(vector, place_of); }

// LLVM shuffles truth values by packing them into bytes, so these move them as whole lanes.
Ref truths_in_double_order(Ref truths) {
  if (Ir::lanes_of(truths) == 0 || !reorders_doubles()) return truths;
  const U mask = all_ones_if<std::uint32_t>(truths);
  return (bit_as<std::int64_t>(join(mask, mask)) < 0).ref;
}

Ref truths_in_lane_order(Ref truths) {
  if (Ir::lanes_of(truths) == 0 || !reorders_doubles()) return truths;
  const D mask = bit_as<double>(all_ones_if<std::uint64_t>(truths));
  return (bit_as<std::int32_t>(high(mask)) < 0).ref;
}

D join(U low, U high) {
  Ir& ir = Ir::current();
  match_lanes(low.ref, high.ref);
  const unsigned lanes = low.lanes();
  if (lanes == 0)
    return bit_as<double>(convert<std::uint64_t>(high) << 32 | convert<std::uint64_t>(low));
  Ref dwords = ir.shuffle(low.ref, high.ref, 2 * lanes,
                          [&](unsigned i) { return lane_at(i / 2, lanes) + i % 2 * lanes; });
  return D::of(ir.cast(dwords, ir.type<double>(lanes)));
}

U low(D a) { return half_of(a, 0); }
U high(D a) { return half_of(a, 1); }

U negate_bits(U a) {
  return has_shortcut(a) ? noted(a ^ 0x80000000, -float_of(a)) : a ^ 0x80000000;
}
U absolute_bits(U a) {
  return has_shortcut(a) ? noted(a & INT32_MAX, absolute(float_of(a))) : a & INT32_MAX;
}

std::optional<F> scaled_natively(F x, F exponent) {
  return scaled_by<float, std::uint16_t>("llvm.x86.avx512.mask.scalef.ps.512", x, exponent);
}

std::optional<D> scaled_natively(D x, D exponent) {
  return scaled_by<double, std::uint8_t>("llvm.x86.avx512.mask.scalef.pd.512", x, exponent);
}

F opaque(F a) { return F::of(fenced(a.ref)); }

U bits_of(F a) { return noted(select(is_nan(a), default_nan, bit_as<std::uint32_t>(a)), a); }

F float_of(U a) {
  Ir& ir = Ir::current();
  if (LLVMIsConstant(a.ref) != 0) return bit_as<float>(a);
  if (has_shortcut(a)) return F::of(ir.any_nan[a.ref]);
  const bool invariant = LLVMGetInstructionParent(a.ref) == ir.preheader;
  const auto cast = [&] { return bit_as<float>(a); };
  return invariant ? ir.hoisted(cast) : cast();
}

std::array<U, 2> halves_of(D a) {
  const std::array halves{low(a), high(a)};
  Ir::current().doubles[halves[0].ref] = {halves[1].ref, a.ref, a.ref};
  return halves;
}

D with_halves(U low, U high) {
  const std::optional<Ir::Double> known = known_double(low.ref, high.ref);
  return known ? D::of(known->exact) : join(low, high);
}

std::array<U, 2> bits_of(D a) { return bits_with_nan(a, bit_as<double>(Wide(default_nan_64))); }

D double_of(U low, U high) {
  const std::optional<Ir::Double> known = known_double(low.ref, high.ref);
  return known ? D::of(known->any_nan) : join(low, high);
}

std::array<U, 2> emit_op(Op op, std::span<const U> in) {
  using Call = std::array<U, 2> (*)(std::span<const U>);
  static constexpr auto calls = [] {
    std::array<Call, op_count> table{};
    for_each_meaning<Meaning<Value>>(
        [&]<auto function>(Op each) { table[unsigned(each)] = call<function>; });
    for_each_own_nan<Value>(
        [&]<auto function, auto nan>(Op each) { table[unsigned(each)] = call<function, nan>; });
    return table;
  }();
  const std::array<U, 2> result = calls[unsigned(op)](in);
  if (is_choice(op) && (has_shortcut(in[1]) || has_shortcut(in[2]))) {
    const auto plain = [](U a) { return bit_as<std::uint32_t>(float_of(a)); };
    noted(result[0],
          bit_as<float>(calls[unsigned(op)](std::array{in[0], plain(in[1]), plain(in[2])})[0]));
  }
  return result;
}

U ramp(unsigned lanes, std::uint32_t stride) {
  std::vector<Ref> values;
  for (unsigned i = 0; i < lanes; ++i)
    values.push_back(U(i * stride).ref);
  return U::of(LLVMConstVector(values.data(), lanes));
}

U to_bits(B lanes) {
  Ir& ir = Ir::current();
  if (ir.target.vectors == HostVectors::avx2) {
    // LLVM would pack the comparisons' results down to bytes first.
    const F signs = bit_as<float>(select(lanes, U(UINT32_MAX), 0));
    U bits = 0;
    for (unsigned first = 0; first < lanes.lanes(); first += 8) {
      Ref part = ir.shuffle(signs.ref, signs.ref, 8, [&](unsigned i) { return first + i; });
      bits = bits | U::of(ir.intrinsic("llvm.x86.avx.movmsk.ps.256", {}, {part})) << first;
    }
    return bits;
  }
  Ref bits = ir.cast(lanes.ref, LLVMIntTypeInContext(ir.context, lanes.lanes()));
  return U::of(LLVMBuildZExt(ir.builder, bits, ir.type<std::uint32_t>(), ""));
}

B from_bits(U bits, unsigned lanes) {
  Ir& ir = Ir::current();
  if (ir.target.vectors == HostVectors::avx512) {
    // This is a move to a mask register.
    Ref narrow = LLVMBuildTrunc(ir.builder, bits.ref, LLVMIntTypeInContext(ir.context, lanes), "");
    return B::of(ir.cast(narrow, ir.type<bool>(lanes)));
  }
  const U bit = U(1) << ramp(lanes, 1);
  return (bits & bit) == bit;
}

} // namespace taiga::device::jit
