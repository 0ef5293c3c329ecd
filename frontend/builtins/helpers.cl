// Operations of LLVM IR that IL lacks; expand_operations.cpp calls these. None may use such an
// operation itself.
#include "il.h"

// The reciprocal of a huge divisor would be flushed to zero.
float __taiga_divide_f32(float a, float b) {
  const float scale = __builtin_fabsf(b) > 0x1p96f ? 0x1p-32f : 1.0f;
  return __il_div(a, b * scale) * scale;
}

// Doubles have more than twice the precision, so rounding twice does no harm. The instruction is
// named because LLVM would turn a plain division back into one of floats.
float __taiga_exact_divide_f32(float a, float b) { return __il_ddiv(a, b); }

INLINE bool is_moderate(double x) {
  return (as_uint2(x).y & 0x7fffffff) - as_uint2(0x1p-480).y < 960 << 20;
}

// Most of ddiv's work is for the ends of the range. Elsewhere, a correctly rounded reciprocal gives
// a correctly rounded quotient in three steps (Markstein; Brisebarre, Muller and Raina). Newton's
// method gives that reciprocal unless the divisor's significand is all ones.
double __taiga_divide_f64(double a, double b) {
  double reciprocal = __il_drcp(b);
#pragma unroll
  for (int step = 0; step < 3; ++step)
    reciprocal = __builtin_fma(__builtin_fma(-b, reciprocal, 1), reciprocal, reciprocal);
  const double rough = a * reciprocal;
  const uint2 size = as_uint2(__builtin_fma(__builtin_fma(-b, rough, a), reciprocal, rough));
  const uint sign = as_uint2(a).y ^ as_uint2(b).y;
  const double usual = as_double((uint2)(size.x, __il_bfi(0x80000000, sign, size.y)));
  const bool is_usual = (is_moderate(a) || a == 0) && is_moderate(b) && as_uint2(b).x != UINT_MAX;
  return is_usual ? usual : __il_ddiv(a, b);
}

float __taiga_round_f32(float x) {
  const float whole = __builtin_truncf(x);
  return whole + __builtin_copysignf(__builtin_fabsf(x - whole) >= 0.5f ? 1.0f : 0.0f, x);
}

// Adding 2^52 leaves no bits for a fraction.
double __taiga_rint_f64(double x) {
  const double size = __builtin_fabs(x);
  return size < 0x1p52 ? __builtin_copysign(size + 0x1p52 - 0x1p52, x) : x;
}

double __taiga_floor_f64(double x) {
  const double nearest = __taiga_rint_f64(x);
  return nearest > x ? nearest - 1 : nearest;
}

double __taiga_ceil_f64(double x) { return __builtin_copysign(__taiga_floor_f64(-x), x); }

double __taiga_trunc_f64(double x) {
  return __builtin_copysign(__taiga_floor_f64(__builtin_fabs(x)), x);
}

double __taiga_round_f64(double x) {
  const double whole = __taiga_trunc_f64(x);
  return whole + __builtin_copysign(__builtin_fabs(x - whole) >= 0.5 ? 1.0 : 0.0, x);
}

// The low word of 2^52 + n is n.
double __taiga_u32_to_f64(uint n) { return as_double((uint2)(n, 0x43300000)) - 0x1p52; }

double __taiga_i32_to_f64(int n) {
  return as_double((uint2)(n ^ 0x80000000, 0x43300000)) - (0x1p52 + 0x1p31);
}

double __taiga_u64_to_f64(ulong n) {
  return __builtin_fma(__taiga_u32_to_f64(n >> 32), 0x1p32, __taiga_u32_to_f64(n));
}

double __taiga_i64_to_f64(long n) {
  return __builtin_fma(__taiga_i32_to_f64(n >> 32), 0x1p32, __taiga_u32_to_f64(n));
}

ulong __taiga_f64_to_u64(double x) {
  const int exponent = (as_uint2(x).y >> 20 & 0x7ff) - 1023;
  return exponent < 0 ? 0 : (as_ulong(x) << 11 | 1UL << 63) >> (63 - exponent);
}

long __taiga_f64_to_i64(double x) {
  const ulong size = __taiga_f64_to_u64(x);
  return as_long(x) < 0 ? -size : size;
}

// Casts out of range are undefined. These two saturate, as those from float do.
uint __taiga_f64_to_u32(double x) {
  const double biased = x + 0x1p52;
  const uint whole = as_uint2(biased).x - (biased - 0x1p52 > x);
  return x >= UINT_MAX ? UINT_MAX : x > 0 ? whole : 0;
}

int __taiga_f64_to_i32(double x) {
  const uint size = __taiga_f64_to_u32(__builtin_fabs(x));
  return as_long(x) < 0 ? -__builtin_elementwise_min(size, 0x80000000U)
                        : __builtin_elementwise_min(size, 0x7fffffffU);
}

// The top 32 bits, with a sticky bit for the rest, round as the whole number does.
float __taiga_u64_to_f32(ulong n) {
  const uint excess = 32 - __builtin_clzg((uint)(n >> 32), 32);
  const uint2 halves = as_uint2(n << (32 - excess));
  return (float)(halves.y | (halves.x != 0)) * as_float((127 + excess) << 23);
}

float __taiga_i64_to_f32(long n) {
  const float size = __taiga_u64_to_f32(n < 0 ? -(ulong)n : n);
  return n < 0 ? -size : size;
}

ulong __taiga_f32_to_u64(float x) {
  const float high = __builtin_truncf(x * 0x1p-32f);
  return as_ulong((uint2)(__il_ftou(x - high * 0x1p32f), __il_ftou(high)));
}

long __taiga_f32_to_i64(float x) {
  const ulong size = __taiga_f32_to_u64(__builtin_fabsf(x));
  return x < 0 ? -size : size;
}

INLINE float estimate(ulong n) { return (float)(uint)(n >> 32) * 0x1p32f + (float)(uint)n; }

// Each round takes away a quotient that is a little too small, and so gains about 19 bits.
ulong __taiga_divide_u64(ulong dividend, ulong divisor) {
  if (divisor == 0) return ULONG_MAX;
  const float reciprocal = __il_div(1 - 0x1p-20f, estimate(divisor));
  ulong quotient = 0;
  while (dividend >= divisor) {
    const ulong part = __taiga_f32_to_u64(__builtin_fmaxf(estimate(dividend) * reciprocal, 1));
    quotient += part;
    dividend -= part * divisor;
  }
  return quotient;
}

// Clang's `long long` has 128 bits, and code that was ported from C uses it.
typedef unsigned long long uwide;
#define WIDE_CONVERSIONS(T, NAME, POWER_OF_TWO, TRUNCATE)                                          \
  T __taiga_u128_to_##NAME(uwide n) {                                                              \
    const uint excess = 64 - __builtin_clzg((ulong)(n >> 64), 64);                                 \
    const uwide top = n << (64 - excess);                                                          \
    return __taiga_u64_to_##NAME((ulong)(top >> 64) | ((ulong)top != 0)) * POWER_OF_TWO;           \
  }                                                                                                \
  T __taiga_i128_to_##NAME(long long n) {                                                          \
    const T size = __taiga_u128_to_##NAME(n < 0 ? -(uwide)n : n);                                  \
    return n < 0 ? -size : size;                                                                   \
  }                                                                                                \
  uwide __taiga_##NAME##_to_u128(T x) {                                                            \
    const T high = TRUNCATE(x * 0x1p-64f);                                                         \
    return (uwide)__taiga_##NAME##_to_u64(high) << 64 | __taiga_##NAME##_to_u64(x - high * 0x1p64f); \
  }                                                                                                \
  long long __taiga_##NAME##_to_i128(T x) {                                                        \
    const uwide size = __taiga_##NAME##_to_u128(x < 0 ? -x : x);                                   \
    return x < 0 ? -size : size;                                                                   \
  }
WIDE_CONVERSIONS(float, f32, as_float((127 + excess) << 23), __builtin_truncf)
WIDE_CONVERSIONS(double, f64, as_double((1023UL + excess) << 52), __taiga_trunc_f64)
