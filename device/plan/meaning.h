#pragma once

#include "device/plan/numerics.h"

namespace taiga::device {

/// What each operation computes, for every engine. V<T> holds a T for some number of lanes: host
/// vectors in the interpreter (lanes.h) and LLVM values in the JIT (jit/value.h).
///
/// A function's signature tells the engines how to call it. U and I are a register's bits, and D
/// is two registers, low half first. A B result is stored as all ones or zero. An F or D result
/// has its NaN replaced by the default one or by that of nans.h, so no function may depend on the
/// sign or payload of a NaN in an F or D. An opcode that has no function here is put together in
/// lower_alu.cpp.
template <template <class> class V> struct Meaning {
  using N = Numerics<V>;
  using B = V<bool>;
  using U = V<std::uint32_t>;
  using I = V<std::int32_t>;
  using F = V<float>;
  using D = V<double>;

  // Float arithmetic.
  static F ADD(F a, F b) { return a + b; }
  static F SUBTRACT(F a, F b) { return a - b; }
  static F MUL_IEEE(F a, F b) { return a * b; }
  static F MUL(F a, F b) { return select((a == 0.0F) | (b == 0.0F), 0.0F, a * b); }
  static F DIVIDE(F a, F b) { return a / b; }
  static F FMA(F a, F b, F c) { return fma(a, b, c); }
  static F MULADD_IEEE(F a, F b, F c) { return a * b + c; }
  static F MULADD(F a, F b, F c) { return MUL(a, b) + c; }
  static F MULADD_M2(F a, F b, F c) { return MULADD(a, b, c) * 2.0F; }
  static F MULADD_M4(F a, F b, F c) { return MULADD(a, b, c) * 4.0F; }
  static F MULADD_D2(F a, F b, F c) { return MULADD(a, b, c) * 0.5F; }
  static F MUL_LIT(F a, F b, F c) {
    return select((b > -N::largest) & (c > 0.0F), MUL(a, b), -N::largest);
  }
  static F BLEND(F a, F b, F weight) { return (1.0F - weight) * a + weight * b; }
  static F MAX(F a, F b) { return chosen(a >= b, a, b); }
  static F MIN(F a, F b) { return chosen(a < b, a, b); }
  // Equal values can differ only in the sign of a zero, and -0 counts as less than +0.
  static F MAX_DX10(F a, F b) {
    return chosen((a > b) | is_nan(b), a, select(a == b, N::as_float(N::bits(a) & N::bits(b)), b));
  }
  static F MIN_DX10(F a, F b) {
    return chosen((a < b) | is_nan(b), a, select(a == b, N::as_float(N::bits(a) | N::bits(b)), b));
  }
  static F SATURATE(F a) { return select(a > 0.0F, select(a < 1.0F, a, 1.0F), 0.0F); }
  static F FRACT(F a) {
    const F part = a - floor(a); // It rounds up to 1 for a tiny negative number.
    return select(part == 1.0F, 0x1.fffffep-1F, part);
  }
  static F TRUNC(F a) { return trunc(a); }
  static F CEIL(F a) { return ceil(a); }
  static F FLOOR(F a) { return floor(a); }
  static F RNDNE(F a) { return round_even(a); }

  // Transcendentals.
  static F EXP_IEEE(F a) { return N::exp2(a); }
  static F LOG_IEEE(F a) { return N::log2(a); }
  static F LOG_CLAMPED(F a) { return unless_infinite(LOG_IEEE(a), N::largest); }
  static F RECIP_IEEE(F a) { return 1.0F / a; }
  static F RECIP_CLAMPED(F a) { return unless_infinite(RECIP_IEEE(a), N::largest); }
  static F RECIP_FF(F a) { return unless_infinite(RECIP_IEEE(a), 0.0F); }
  static F RECIPSQRT_IEEE(F a) { return N::reciprocal_root(a); }
  static F RECIPSQRT_CLAMPED(F a) { return unless_infinite(RECIPSQRT_IEEE(a), N::largest); }
  static F RECIPSQRT_FF(F a) { return unless_infinite(RECIPSQRT_IEEE(a), 0.0F); }
  static F SQRT_IEEE(F a) { return sqrt(a); }
  static F SIN(F a) { return N::sine(a, 0); }
  static F COS(F a) { return N::sine(a, 1); }

  // Chained within a bundle: the last parameter is the other slot's result.
  static F DOT(F a, F b, F next) { return MULADD(a, b, next); }
  static F DOT_IEEE(F a, F b, F next) { return MULADD_IEEE(a, b, next); }
  static F MUL_PREV(F a, F previous) { return MUL(a, previous); }
  static F MUL_IEEE_PREV(F a, F previous) { return a * previous; }
  static F ADD_PREV(F a, F previous) { return a + previous; }
  static F MULADD_PREV(F a, F b, F previous) { return MULADD(a, b, previous); }
  static F MULADD_IEEE_PREV(F a, F b, F previous) { return MULADD_IEEE(a, b, previous); }
  static U SAD_ACCUM_PREV_UINT(U a, U b, U next) { return SAD_ACCUM_UINT(a, b, next); }
  static U BCNT_ACCUM_PREV_INT(U a, U next) { return N::population(a) + next; }
  static U MBCNT_32LO_ACCUM_PREV_INT(U a, U lane, U next) {
    return N::population(select(lane >= 32, a, a & ones(lane))) + next;
  }
  static U MBCNT_32HI_INT(U a, U lane) {
    return N::population(select(lane >= 32, a & ones(lane), 0));
  }

  // Comparisons and choices.
  static F SETE(F a, F b) { return select(a == b, F(1.0F), 0.0F); }
  static F SETGT(F a, F b) { return select(a > b, F(1.0F), 0.0F); }
  static F SETGE(F a, F b) { return select(a >= b, F(1.0F), 0.0F); }
  static F SETNE(F a, F b) { return select(a != b, F(1.0F), 0.0F); }
  static B SETE_DX10(F a, F b) { return a == b; }
  static B SETGT_DX10(F a, F b) { return a > b; }
  static B SETGE_DX10(F a, F b) { return a >= b; }
  static B SETNE_DX10(F a, F b) { return a != b; }
  static B SETE_INT(I a, I b) { return a == b; }
  static B SETGT_INT(I a, I b) { return a > b; }
  static B SETGE_INT(I a, I b) { return a >= b; }
  static B SETNE_INT(I a, I b) { return a != b; }
  static B SETGT_UINT(U a, U b) { return a > b; }
  static B SETGE_UINT(U a, U b) { return a >= b; }
  static B PRED_SETE(F a, F b) { return a == b; }
  static B PRED_SETGT(F a, F b) { return a > b; }
  static B PRED_SETGE(F a, F b) { return a >= b; }
  static B PRED_SETNE(F a, F b) { return a != b; }
  static B PRED_SETE_INT(I a, I b) { return a == b; }
  static B PRED_SETGT_INT(I a, I b) { return a > b; }
  static B PRED_SETGE_INT(I a, I b) { return a >= b; }
  static B PRED_SETNE_INT(I a, I b) { return a != b; }
  static B PRED_SETGT_UINT(U a, U b) { return a > b; }
  static B PRED_SETGE_UINT(U a, U b) { return a >= b; }
  static U CNDE(F a, U b, U c) { return select(a == 0.0F, b, c); }
  static U CNDGT(F a, U b, U c) { return select(a > 0.0F, b, c); }
  static U CNDGE(F a, U b, U c) { return select(a >= 0.0F, b, c); }
  static U CNDE_INT(I a, U b, U c) { return select(a == 0, b, c); }
  static U CNDGT_INT(I a, U b, U c) { return select(a > 0, b, c); }
  static U CNDGE_INT(I a, U b, U c) { return select(a >= 0, b, c); }

  // Kills, which give their test.
  static B KILLE(F a, F b) { return a == b; }
  static B KILLGT(F a, F b) { return a > b; }
  static B KILLGE(F a, F b) { return a >= b; }
  static B KILLNE(F a, F b) { return a != b; }
  static B KILLE_INT(I a, I b) { return a == b; }
  static B KILLGT_INT(I a, I b) { return a > b; }
  static B KILLGE_INT(I a, I b) { return a >= b; }
  static B KILLNE_INT(I a, I b) { return a != b; }
  static B KILLGT_UINT(U a, U b) { return a > b; }
  static B KILLGE_UINT(U a, U b) { return a >= b; }

  // Predicate counters: how many enclosing tests have failed.
  static F PRED_SETE_PUSH(F count, F b) { return pushed(count, b == 0.0F); }
  static F PRED_SETGT_PUSH(F count, F b) { return pushed(count, b > 0.0F); }
  static F PRED_SETGE_PUSH(F count, F b) { return pushed(count, b >= 0.0F); }
  static F PRED_SETNE_PUSH(F count, F b) { return pushed(count, b != 0.0F); }
  static F PRED_SETE_PUSH_INT(F count, I b) { return pushed(count, b == 0); }
  static F PRED_SETGT_PUSH_INT(F count, I b) { return pushed(count, b > 0); }
  static F PRED_SETGE_PUSH_INT(F count, I b) { return pushed(count, b >= 0); }
  static F PRED_SETNE_PUSH_INT(F count, I b) { return pushed(count, b != 0); }
  static F PRED_SETLT_PUSH_INT(F count, I b) { return pushed(count, b < 0); }
  static F PRED_SETLE_PUSH_INT(F count, I b) { return pushed(count, b <= 0); }
  static F PRED_SET_INV(F count) {
    return select(count == 1.0F, 0.0F, select(count == 0.0F, 1.0F, count));
  }
  static F PRED_SET_POP(F count, F b) { return select(count <= b, 0.0F, count - b); }
  static F PRED_SET_RESTORE(F count) { return select(count == 0.0F, 0.0F, count); }

  // Moves and modifiers, which keep every bit that they do not name.
  static U MOV(U a) { return a; }
  static U NEGATE(U a) { return negate_bits(a); }
  static U ABSOLUTE(U a) { return absolute_bits(a); }
  static U FLUSH(U a) { return select((a & 0x7F800000) == 0, a & N::sign_bit, a); }
  static I MOVA_INT(I a) { return select((a >= -256) & (a <= 255), a, -256); }

  // Integers.
  static U ADD_INT(U a, U b) { return a + b; }
  static U SUB_INT(U a, U b) { return a - b; }
  static U ADDC_UINT(U a, U b) { return select(a + b < a, U(1), 0); }
  static U SUBB_UINT(U a, U b) { return select(a < b, U(1), 0); }
  static I MAX_INT(I a, I b) { return max(a, b); }
  static I MIN_INT(I a, I b) { return min(a, b); }
  static U MAX_UINT(U a, U b) { return max(a, b); }
  static U MIN_UINT(U a, U b) { return min(a, b); }
  static U MULLO_INT(U a, U b) { return a * b; }
  static U MULLO_UINT(U a, U b) { return a * b; }
  static I MULHI_INT(I a, I b) {
    return convert<std::int32_t>(convert<std::int64_t>(a) * convert<std::int64_t>(b) >> 32);
  }
  static U MULHI_UINT(U a, U b) {
    return convert<std::uint32_t>(convert<std::uint64_t>(a) * convert<std::uint64_t>(b) >> 32);
  }
  static U MUL_UINT24(U a, U b) { return (a & 0xFFFFFF) * (b & 0xFFFFFF); }
  static U MULHI_UINT24(U a, U b) { return MULHI_UINT(a & 0xFFFFFF, b & 0xFFFFFF); }
  static U MULADD_UINT24(U a, U b, U c) { return MUL_UINT24(a, b) + c; }
  static U RECIP_UINT(U a) {
    return convert<std::uint32_t>(double(UINT32_MAX) / convert<double>(max(a, 1)));
  }
  static I RECIP_INT(I a) {
    return convert<std::int32_t>(double(INT32_MAX) / convert<double>(select(a == 0, 1, a)));
  }

  // Bits.
  static U AND_INT(U a, U b) { return a & b; }
  static U OR_INT(U a, U b) { return a | b; }
  static U XOR_INT(U a, U b) { return a ^ b; }
  static U NOT_INT(U a) { return ~a; }
  static I ASHR_INT(I a, I b) { return a >> (b & 31); }
  static U LSHR_INT(U a, U b) { return a >> (b & 31); }
  static U LSHL_INT(U a, U b) { return a << (b & 31); }
  static U BFM_INT(U a, U b) { return LSHL_INT(ones(a), b); }
  static U BFI_INT(U a, U b, U c) { return (a & b) | (~a & c); }
  static U BFE_UINT(U a, U b, U c) { return LSHR_INT(a, b) & ones(c); }
  static I BFE_INT(I a, I b, I c) {
    const I unused = (0 - c) & 31;
    return select((c & 31) == 0, 0, ASHR_INT(a, b) << unused >> unused);
  }
  static U BIT_ALIGN_INT(U a, U b, U c) { return funnel_right(a, b, c); }
  static U BYTE_ALIGN_INT(U a, U b, U c) { return funnel_right(a, b, c << 3); }
  static U BFREV_INT(U a) { return N::reversed(a); }
  static U BCNT_INT(U a) { return N::population(a); }
  static U FFBH_UINT(U a) { return N::leading_zeros(a); }
  static U FFBH_INT(I a) { return N::leading_zeros(N::bits(a ^ (a >> 31))); }
  static U FFBL_INT(U a) { return select(a == 0, UINT32_MAX, 31 - N::leading_zeros(a & (0 - a))); }
  static U LERP_UINT(U a, U b, U c) {
    return (a & b) + ((a ^ b) >> 1 & 0x7F7F7F7F) + ((a ^ b) & c & 0x01010101);
  }
  static U SAD_ACCUM_UINT(U a, U b, U c) { return N::byte_differences(a, b) + c; }
  static U SAD_ACCUM_HI_UINT(U a, U b, U c) { return (N::byte_differences(a, b) << 16) + c; }

  // Conversions.
  static I TRUNCATE_TO_INT(F a) { return N::to_int(a, 0); }
  static I FLT_TO_INT(F a) { return N::to_int(round_by_mode(a), 0); }
  static I FLT_TO_INT_FLOOR(F a, I bits_of_a) {
    return select(is_nan(a) & (bits_of_a < 0), INT32_MIN, N::to_int(floor(a), INT32_MAX));
  }
  static I FLT_TO_INT_RPI(F a) {
    return N::to_int(select(FRACT(a) >= 0.5F, ceil(a), floor(a)), INT32_MAX);
  }
  static U FLT_TO_UINT(F a) { return N::to_uint(a); }
  static U INT_TO_FLT(I a) { return N::bits(convert<float>(a)); }
  static U UINT_TO_FLT(U a) { return N::bits(convert<float>(a)) & ~N::sign_bit; }
  static U FLT32_TO_FLT16(F a) { return N::to_half(a); }
  static F FLT16_TO_FLT32(U a) { return N::from_half(a); }
  static U UBYTE0_FLT(U a) { return INT_TO_FLT(N::as_signed(a & 255)); }
  static U UBYTE1_FLT(U a) { return UBYTE0_FLT(a >> 8); }
  static U UBYTE2_FLT(U a) { return UBYTE0_FLT(a >> 16); }
  static U UBYTE3_FLT(U a) { return UBYTE0_FLT(a >> 24); }
  static F OFFSET_TO_FLT(I a) { return convert<float>(a << 28 >> 28) * 0.0625F; }
  static F FLT64_TO_FLT32(D a) { return convert<float>(a); }
  static D FLT32_TO_FLT64(F a) { return convert<double>(a); }

  // Doubles.
  static D ADD_64(D a, D b) { return a + b; }
  static D MUL_64(D a, D b) { return a * b; }
  static D FMA_64(D a, D b, D c) { return fma(a, b, c); }
  static D MAX_64(D a, D b) {
    return select((a > b) | is_nan(b), a, select(a == b, bit_as<double>(wide(a) & wide(b)), b));
  }
  static D MIN_64(D a, D b) {
    return select((a < b) | is_nan(b), a, select(a == b, bit_as<double>(wide(a) | wide(b)), b));
  }
  static D FRACT_64(D a) {
    const D part = a - floor(a);
    return select(part == 1.0, 0x1.fffffffffffffp-1, part);
  }
  static D LDEXP_64(D a, I b) { return N::scale(a, b); }
  static D FREXP_64(D a) {
    const D x = N::normalized(a);
    const D fraction = join(low(x), (high(x) & 0x800FFFFF) | 0x3FE00000);
    return select(a == 0.0, a, select(N::is_finite(a), fraction, double(N::nan)));
  }
  static U FREXP_64_EXPONENT(D a) {
    const U exponent =
        (high(N::normalized(a)) >> 20 & 0x7FF) - select(N::is_tiny(a), U(1076), 1022);
    return select(a == 0.0, 0, select(N::is_finite(a), exponent, UINT32_MAX));
  }
  static D RECIP_64(D a) { return 1.0 / a; }
  static D RECIP_CLAMPED_64(D a) { return clamped(RECIP_64(a)); }
  static D SQRT_64(D a) { return sqrt(a); }
  static D RECIPSQRT_64(D a) { return 1.0 / sqrt(a); }
  static D RECIPSQRT_CLAMPED_64(D a) { return clamped(RECIPSQRT_64(a)); }
  static D CNDNE_64(D a, D b, D c) { return select(a != 0.0, b, c); }
  static B SETE_64(D a, D b) { return a == b; }
  static B SETNE_64(D a, D b) { return a != b; }
  static B SETGT_64(D a, D b) { return a > b; }
  static B SETGE_64(D a, D b) { return a >= b; }
  static B PRED_SETE_64(D a, D b) { return a == b; }
  static B PRED_SETGT_64(D a, D b) { return a > b; }
  static B PRED_SETGE_64(D a, D b) { return a >= b; }
  static D NEGATE_64(D a) { return -a; }
  static D ABSOLUTE_64(D a) { return absolute(a); }
  static D SATURATE_64(D a) { return select(a > 0.0, select(a < 1.0, a, 1.0), 0.0); }
  static D FLUSH_64(D a) { return select(N::is_tiny(a), join(U(0), high(a) & N::sign_bit), a); }

  // The four results of CUBE, with Direct3D's faces.
  static F CUBE_T(F x, F y, F z) {
    return flushed(N::by_major_axis(x, y, z, -y, select(y < 0.0F, -z, z), -y));
  }
  static F CUBE_S(F x, F y, F z) {
    return flushed(N::by_major_axis(x, y, z, select(x < 0.0F, z, -z), x, select(z < 0.0F, -x, x)));
  }
  static F CUBE_AXIS(F x, F y, F z) { return N::by_major_axis(x, y, z, x, y, z) * 2.0F; }
  static F CUBE_FACE(F x, F y, F z) {
    return N::by_major_axis(x, y, z, 0.0F, 2.0F, 4.0F) + SETGT(0.0F, CUBE_AXIS(x, y, z));
  }

  // Atomics: the new value from the old one and the operands.
  static U EXCHANGE(U /*old*/, U b) { return b; }
  static U REVERSE_SUBTRACT(U old, U b) { return b - old; }
  static U INCREMENT(U old, U limit) { return select(old >= limit, 0, old + 1); }
  static U DECREMENT(U old, U limit) { return select((old == 0) | (old > limit), limit, old - 1); }
  static U MASK_OR(U old, U mask, U set) { return (old & ~mask) | set; }
  static U COMPARE_EXCHANGE(U old, U expected, U c) { return select(old == expected, c, old); }
  static U COMPARE_EXCHANGE_FLOAT(U old, U expected, U c) {
    return select(N::as_float(old) == N::as_float(expected), c, old);
  }

private:
  static F pushed(F count, B passes) {
    return select(passes & (count == 0.0F), 0.0F, count + 1.0F);
  }
  static V<std::uint64_t> wide(D a) { return bit_as<std::uint64_t>(a); }
  static U ones(U count) { return (U(1) << (count & 31)) - 1; }
  /// Passing through the multiplier flushes a denormal whenever arithmetic would.
  static F flushed(F a) { return a * opaque(F(1.0F)); }
  static F chosen(B first, F a, F b) { return flushed(select(first, a, b)); }
  static F unless_infinite(F a, float magnitude) {
    return select(absolute(a) == N::infinity, N::with_sign_of(magnitude, a), a);
  }
  static D clamped(D a) {
    constexpr double largest = std::numeric_limits<double>::max();
    return select(a > largest, largest, select(a < -largest, -largest, a));
  }
};

} // namespace taiga::device
