#include "device/jit/form.h"

#include "device/plan/nans.h"

#include <algorithm>
#include <bit>
#include <functional>

namespace taiga::device::jit {
namespace {

/// The bits that a number can have set, given its greatest value and its low zeros.
std::uint32_t bits_up_to(std::uint64_t greatest, unsigned low_zeros) {
  const std::uint32_t high = greatest > UINT32_MAX ? UINT32_MAX : std::bit_ceil(greatest + 1) - 1;
  return low_zeros >= 32 ? 0 : high >> low_zeros << low_zeros;
}

std::uint32_t ones_of_sum(std::uint32_t a, std::uint32_t b) {
  return (a & b) == 0 ? a | b : bits_up_to(std::uint64_t{a} + b, std::countr_zero(a | b));
}

std::uint32_t ones_of_product(std::uint32_t a, std::uint32_t b) {
  return bits_up_to(std::uint64_t{a} * b, std::countr_zero(a) + std::countr_zero(b));
}

/// What is known of an operand that is not varying.
struct Known {
  std::uint32_t stride, ones;
  std::uint32_t ramp; ///< The bits that the lanes' distances from the scalar can have set.
  std::optional<std::uint32_t> literal;

  std::uint32_t ones_in_lanes() const { return ones_of_sum(ones, ramp); }
  /// Whether adding the distances never carries, so that bits can be treated one by one.
  bool is_aligned() const { return (ones & ramp) == 0; }
  bool fits_24_bits() const { return ones_in_lanes() >> 24 == 0; }
};

/// The stride, if the result has one, and the bits that its scalar can have set.
struct Derived {
  std::optional<std::uint32_t> stride;
  std::uint32_t ones = UINT32_MAX;
};

Derived product(const Known& a, const Known& b, bool of_24_bits) {
  if (of_24_bits && !(a.fits_24_bits() && b.fits_24_bits()))
    return {a.stride == 0 && b.stride == 0 ? std::optional(0U) : std::nullopt};
  const std::uint32_t ones = ones_of_product(a.ones, b.ones);
  if (a.literal) return {*a.literal * b.stride, ones};
  if (b.literal) return {*b.literal * a.stride, ones};
  return {a.stride == 0 && b.stride == 0 ? std::optional(0U) : std::nullopt, ones};
}

Derived shifted_right(const Known& a, unsigned count) {
  const std::uint32_t ones = a.ones >> count;
  if (a.is_aligned() && a.ramp >> count == 0) return {0, ones};
  const bool wraps = !a.is_aligned() && a.ones_in_lanes() > INT32_MAX;
  if (wraps || a.ramp > INT32_MAX || a.stride % (1U << count) != 0) return {{}, ones};
  return {a.stride >> count, ones};
}

Derived masked(const Known& a, std::uint32_t mask) {
  const std::uint32_t ones = a.ones & mask;
  if ((a.ones_in_lanes() & ~mask) == 0 || (a.is_aligned() && (a.ramp & ~mask) == 0))
    return {a.stride, ones};
  return {a.is_aligned() && (a.ramp & mask) == 0 ? std::optional(0U) : std::nullopt, ones};
}

/// OR and XOR, which compilers use for sums that cannot carry.
Derived combined(const Known& a, const Known& b) {
  const bool apart = (a.ones_in_lanes() & b.ones_in_lanes()) == 0 ||
                     (((a.ones | b.ones) & (a.ramp | b.ramp)) == 0 && (a.ramp & b.ramp) == 0);
  return {apart ? std::optional(a.stride + b.stride) : std::nullopt, a.ones | b.ones};
}

Derived derive(Op op, const std::array<Known, 3>& in) {
  const auto& [a, b, c] = in;
  const unsigned count = b.literal.value_or(0) % 32;
  switch (op) {
  case Op::ADD_INT: return {a.stride + b.stride, ones_of_sum(a.ones, b.ones)};
  case Op::SUB_INT: return {a.stride - b.stride};
  case Op::NOT_INT: return {0 - a.stride};
  case Op::OR_INT:
  case Op::XOR_INT: return combined(a, b);
  case Op::AND_INT:
    return a.literal ? masked(b, *a.literal) : b.literal ? masked(a, *b.literal) : Derived{};
  case Op::LSHL_INT: return b.literal ? Derived{a.stride << count, a.ones << count} : Derived{};
  case Op::LSHR_INT: return b.literal ? shifted_right(a, count) : Derived{};
  case Op::ASHR_INT:
    return b.literal && a.ones_in_lanes() <= INT32_MAX ? shifted_right(a, count) : Derived{};
  case Op::MULLO_INT:
  case Op::MULLO_UINT: return product(a, b, false);
  case Op::MUL_UINT24: return product(a, b, true);
  case Op::MULADD_UINT24: {
    const Derived part = product(a, b, true);
    return part.stride ? Derived{*part.stride + c.stride, ones_of_sum(part.ones, c.ones)}
                       : Derived{};
  }
  default: return {};
  }
}

/// A linear form as an affine one.
Form by_slices(Form form, Slicing slicing) {
  if (form.kind != Form::linear) return form;
  form.kind = Form::affine;
  form.ones = ones_of_sum(form.ones, ones_of_product(form.stride, slicing.lanes - slicing.slice));
  return form;
}

/// The result over `lanes` lanes from the one whose scalars the operands' forms describe.
Derived derive_over(unsigned lanes, Op op, std::span<const Operand> in, auto form_of) {
  std::array<Known, 3> known{};
  for (std::size_t i = 0; i < std::min(in.size(), known.size()); ++i) {
    const Form form = form_of(in[i].form);
    known[i] = {form.stride, form.ones, ones_of_product(form.stride, lanes - 1), in[i].literal};
  }
  return derive(op, known);
}

} // namespace

Form joined(Form a, Form b, Slicing slicing) {
  if (a.kind == Form::unset) return b;
  if (b.kind == Form::unset) return a;
  const Form::Nan nan = std::max(a.nan, b.nan);
  if (a.kind == Form::varying || b.kind == Form::varying || a.stride != b.stride)
    return {Form::varying, nan};
  if (a.kind != b.kind) {
    a = by_slices(a, slicing);
    b = by_slices(b, slicing);
  }
  // Giving up on the high bits at once spares a counter one pass over its loop for each of them.
  const std::uint32_t ones =
      (b.ones & ~a.ones) == 0 ? a.ones : bits_up_to(UINT32_MAX, std::countr_zero(a.ones | b.ones));
  return {std::max(a.kind, b.kind), nan, a.stride, ones, a.backed || b.backed};
}

Form form_of_result(Op op, std::span<const Operand> in, Slicing slicing) {
  if (op == Op::MOV) return in[0].form;
  Form::Kind kind = Form::uniform;
  bool scalar = true;
  for (const Operand& operand : in) {
    kind = std::max(kind, operand.form.kind);
    scalar &= operand.form.is_scalar();
  }
  if (signature(op).result == isa::AluType::f32 && !has_own_nan(op))
    return scalar ? Form{kind, Form::only_default} : Form{Form::varying, Form::pending};
  if (is_choice(op))
    return {scalar ? kind : Form::varying, std::max(in[1].form.nan, in[2].form.nan)};
  if (kind == Form::varying) return {kind};

  if (kind == Form::linear) {
    const auto [stride, ones] = derive_over(slicing.lanes, op, in, std::identity{});
    if (stride) return {*stride == 0 ? Form::uniform : Form::linear, Form::any, *stride, ones};
    kind = Form::affine;
  }
  const Derived result =
      derive_over(slicing.slice, op, in, [&](Form form) { return by_slices(form, slicing); });
  if (!scalar && !result.stride) return {Form::varying};
  return {kind, Form::any, scalar ? 0 : *result.stride, result.ones};
}

} // namespace taiga::device::jit
