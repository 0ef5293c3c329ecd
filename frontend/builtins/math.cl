// Maths that Evergreen's transcendental unit does faster than libclc, or that libclc gets wrong.
#include "il.h"
#include "math.h"

#define SYNONYM(NAME, EXPRESSION)                                                                  \
  BUILTIN float NAME(float x) { return EXPRESSION; }

SYNONYM(sqrt, __builtin_sqrtf(x))
SYNONYM(rsqrt, __il_rsq_vec(x))
SYNONYM(exp2, __builtin_exp2f(x))
SYNONYM(log2, __builtin_log2f(x))
SYNONYM(log, log2(x) * M_LN2_F)
BUILTIN double sqrt(double x) { return __builtin_sqrt(x); }

#define FAST(PREFIX)                                                                               \
  SYNONYM(PREFIX##_sqrt, sqrt(x))                                                                  \
  SYNONYM(PREFIX##_rsqrt, rsqrt(x))                                                                \
  SYNONYM(PREFIX##_recip, __il_div(1, x))                                                          \
  SYNONYM(PREFIX##_exp2, exp2(x))                                                                  \
  SYNONYM(PREFIX##_exp, exp2(x* M_LOG2E_F))                                                        \
  SYNONYM(PREFIX##_exp10, exp2(x*(float)(M_LN10 / M_LN2)))                                         \
  SYNONYM(PREFIX##_log2, log2(x))                                                                  \
  SYNONYM(PREFIX##_log, log(x))                                                                    \
  SYNONYM(PREFIX##_log10, log2(x) * (float)(M_LN2 / M_LN10))
FAST(native)
FAST(half)
SYNONYM(native_sin, __il_sin_vec(x))
SYNONYM(native_cos, __il_cos_vec(x))
SYNONYM(native_tan, __il_div(native_sin(x), native_cos(x)))
BUILTIN float native_divide(float x, float y) { return __il_div(x, y); }
BUILTIN float native_powr(float x, float y) { return exp2(y * log2(x)); }

BUILTIN float log10(float x) {
  const float high = 0x1.344134p-2f, low = M_LN2 / M_LN10 - 0x1.344134p-2;
  const float bits = log2(x);
  return bits * high + bits * low;
}

// Adding this rounds to an integer n, and leaves the exponent field of 2^n in the low bits.
#define EXPONENT_ROUNDER (0x1.8p23f + 127)

// base^x / 2^shift, as 2^n * base^r. The logarithm of 2 comes in two parts, the first so short that
// its product with n is exact.
INLINE float exponential(float x, int shift, float log2_base, float log_two_high,
                         float log_two_low) {
  const float rounder = EXPONENT_ROUNDER - shift;
  const float biased = clamp(x * log2_base, shift - 126.0f, shift + 127.0f) + rounder;
  const float n = biased - rounder;
  const float r = fast_mad(-n, log_two_low, fast_mad(-n, log_two_high, x));
  return exp2(r * log2_base) * as_float(as_uint(biased) << 23);
}
INLINE float shifted_exp(float x, int shift) {
  return exponential(x, shift, M_LOG2E_F, 0x1.62e4p-1f, 1.42860682e-06f);
}

// A fused multiply-add recovers what the rounding of x log2(base) has lost, which is small enough
// for a correction of the first order.
INLINE float fused_exponential(float x, double log_base) {
  const double log_two = M_LN2 / log_base;
  const float power = x * (float)(1 / log_two), rough = exp2(power);
  const float lost = fma(-power, (float)(log_two - (float)log_two), fma(-power, (float)log_two, x));
  return fabs(power) < 128 ? fma(rough, lost * (float)log_base, rough) : rough;
}
SYNONYM(exp, __il_has_fma() ? fused_exponential(x, 1) : shifted_exp(x, 0))
SYNONYM(exp10, __il_has_fma() ? fused_exponential(x, M_LN10)
                              : exponential(x, 0, M_LN10 / M_LN2, 0x1.3440p-2f, 4.60503898e-06f))

// The functions below work out both of their formulas and choose, since the lanes of a wavefront
// seldom agree. Their `fit`s are by least squares, at Chebyshev points of the range in which they
// are used.

// A quarter of e^|x| overflows no sooner than the result does.
BUILTIN float cosh(float x) {
  const float quarter = shifted_exp(fabs(x), 2);
  return mad(2, quarter, __il_div(0.125f, quarter));
}

BUILTIN float sinh(float x) {
  const float taylor[] = {1. / 6, 1. / 120, 1. / 5040, 1. / 362880, 1. / 39916800};
  const float size = fabs(x), quarter = shifted_exp(size, 2);
  const float small = ODD_SERIES(float, size, taylor, 5);
  const float large = mad(2, quarter, __il_div(-0.125f, quarter));
  return copysign(size < 1.25f ? small : large, x);
}

BUILTIN float tanh(float x) {
  const float fit[] = {-0.333332807f, 0.133314312f, -0.0537391603f, 0.0206378773f, -0.0057040574f};
  const float size = fabs(x), small = ODD_SERIES(float, size, fit, 5);
  const float large = 1 - __il_div(2, exp2(size * (2 * M_LOG2E_F)) + 1);
  return copysign(size < 0.625f ? small : large, x);
}

BUILTIN float atan(float x) {
  const float fit[] = {-0.333331436f,  0.199935421f,  -0.142092288f,  0.106589481f,
                       -0.0753741339f, 0.0430395752f, -0.0162633006f, 0.00289483415f};
  const float size = fabs(x), inverse = __il_div(1, size), reduced = size > 1 ? inverse : size;
  const float angle = ODD_SERIES(float, reduced, fit, 8);
  return copysign(size > 1 ? M_PI_2_F - angle : angle, x);
}

BUILTIN float erf(float x) {
  const float fit[] = {1.12837911f,   -0.376123488f,  0.112803645f,
                       -0.026716385f, 0.00492327753f, -0.000565410592f};
  const float log2_erfc_fit[] = {-0.00381857436f, -1.61225486f,  -0.944037378f,
                                 -0.128007352f,   0.0213674139f, -0.00166613434f};
  const float size = fabs(x), small = size * POLYNOMIAL(float, size* size, fit, 6);
  const float large = 1 - exp2(POLYNOMIAL(float, size, log2_erfc_fit, 6));
  return copysign(size < 1 ? small : large, x);
}

// While the quotient is small, an estimate of it leaves an exact remainder that is at most one
// divisor out.
BUILTIN float libclc_fmod(float, float);
BUILTIN float fmod(float x, float y) {
  if (!__il_has_fma()) return libclc_fmod(x, y);
  const float size = fabs(y), quotient = rint(__il_div(fabs(x), size));
  const float rest = fma(-quotient, size, fabs(x));
  const float usual = copysign(rest < 0 ? rest + size : rest, x);
  const bool is_usual = quotient < 0x1p20f && size > 0x1p-100f && size < 0x1p100f;
  return is_usual ? usual : libclc_fmod(x, y);
}

// libclc turns NaN into infinity or zero.
BUILTIN double ldexp(double x, int n) { return __il_dldexp(x, clamp(n, -4096, 4096)); }

// libclc's is infinity for a code of 0.
BUILTIN double nan(ulong code) { return as_double(code | 0x7ff8000000000000); }

BUILTIN float erfc(float x) {
  // A least-squares fit of (1 + 2x) exp(x^2) erfc(x) in q, at Chebyshev points of 0 <= x <= 10.1.
  const float fit[] = {1.27697839f,     -0.0927639037f,  -0.166031322f,  0.164053321f,
                       -0.0542055016f,  -0.00804568458f, 0.0086393031f,  0.00127626649f,
                       -0.00125338222f, -0.00036727853f, 2.52408942e-05f};
  const float size = fmin(fabs(x), 10.1f), q = __il_div(size - 2, size + 2);
  // The square of twelve bits is exact.
  const float head = as_float(as_uint(size) & 0xfffff000);
  const float tail = __il_div(POLYNOMIAL(float, q, fit, 11), mad(2, size, 1)) *
                     native_exp((head - size) * (head + size)) * exp(-head * head);
  return x != x ? x : x < 0 ? 2 - tail : tail;
}

// Near zero, the Taylor series of 1 / tgamma(1 + t) and the recurrence, whose factors are exact.
// Elsewhere Stirling's series, with the power in two halves so that it does not overflow early.
#define TGAMMA(T, TAYLOR_TERMS, STIRLING_TERMS, LARGEST)                                           \
  BUILTIN T tgamma(T x) {                                                                          \
    const double taylor[] = {1.0,                                                                  \
                             0.5772156649015329,                                                   \
                             -0.6558780715202539,                                                  \
                             -0.04200263503409524,                                                 \
                             0.16653861138229148,                                                  \
                             -0.04219773455554433,                                                 \
                             -0.009621971527876973,                                                \
                             0.0072189432466631,                                                   \
                             -0.0011651675918590652,                                               \
                             -0.00021524167411495098,                                              \
                             0.0001280502823881162,                                                \
                             -2.013485478078824e-05,                                               \
                             -1.2504934821426706e-06,                                              \
                             1.133027231981696e-06,                                                \
                             -2.056338416977607e-07,                                               \
                             6.116095104481416e-09,                                                \
                             5.002007644469223e-09,                                                \
                             -1.18127457048702e-09,                                                \
                             1.0434267116911005e-10,                                               \
                             7.782263439905071e-12,                                                \
                             -3.696805618642206e-12};                                              \
    const double stirling[] = {1. / 12,   -1. / 360,       1. / 1260, -1. / 1680,                  \
                               1. / 1188, -691. / 360360., 1. / 156,  -3617. / 122400};            \
    const T whole = rint(x), t = x - whole;                                                        \
    if (x != x || (x < 0 && x == whole)) return NAN;                                               \
    if (fabs(x) < 10) {                                                                            \
      const T reciprocal = POLYNOMIAL(T, t, taylor, TAYLOR_TERMS);                                 \
      T product = 1;                                                                               \
      for (T k = fmin(whole, 1); k < fmax(whole, 1); ++k)                                          \
        product *= t + k;                                                                          \
      if (x == 0) product = x;                                                                     \
      return whole >= 1 ? product / reciprocal : 1 / (product * reciprocal);                       \
    }                                                                                              \
    const T size = fmin(fabs(x), LARGEST), inverse = 1 / size;                                     \
    const T series = inverse * POLYNOMIAL(T, inverse * inverse, stirling, STIRLING_TERMS);         \
    const T root = powr(size, size / 2 - (T)0.25);                                                 \
    const T rest = root * exp(-size) * ((T)2.5066282746310005 * exp(series));                      \
    return x > 0 ? rest * root : (T)M_PI / (size * sinpi(x) * rest) / root;                        \
  }
TGAMMA(float, 11, 3, 44)
TGAMMA(double, 21, 8, 200)

#define SMOOTHSTEP(T)                                                                              \
  BUILTIN T smoothstep(double low, double high, T x) { return smoothstep((T)low, (T)high, x); }
VECTOR_WIDTHS(SMOOTHSTEP, double)

// An angle as whole quarter turns, and a rest of up to pi/4.
typedef struct {
  uint quadrant;
  float rest;
} Angle;

// With a fused multiply-add, three parts of pi/2 reduce all but huge arguments.
INLINE bool is_huge(float x) { return !(fabs(x) < 0x1p16f); }
INLINE Angle reduce(float x) {
  const float biased = fma(x, M_2_PI_F, 0x1.8p23f), n = biased - 0x1.8p23f;
  const float r = fma(-n, 0x1.846988p-48f, fma(-n, 0x1.4442d0p-24f, fma(-n, 0x1.921fb4p+0f, x)));
  return (Angle){as_uint(biased), r};
}

// Payne and Hanek's way: only 96 bits of 1 / (2 pi) bear on the fraction of a turn.
INLINE Angle reduce_huge(float x) {
  const uint first_bit = (as_uint(x) >> 23 & 255) - 119, m = (as_uint(x) & 0x7fffff) | 0x800000;
  uint8 words = (uint8)(0, 0x28be60db, 0x9391054a, 0x7f09d5f4, 0x7d4d3770,
                        0x36d8a566, 0x4f10e410, 0x7f9458ea);
  words = first_bit & 128 ? words.s45677777 : words;
  words = first_bit & 64 ? words.s23456777 : words;
  words = first_bit & 32 ? words.s12345677 : words;
  const uint high = __il_bitalign(words.s0, words.s1, ~first_bit);
  const uint middle = __il_bitalign(words.s1, words.s2, ~first_bit);
  const uint low = __il_bitalign(words.s2, words.s3, ~first_bit);
  const ulong turns = ((ulong)(m * high) << 32) + (ulong)m * middle + mul_hi(m, low);
  const uint2 rest = as_uint2(turns << 2);
  const float r = fma((float)(int)rest.y, M_PI_2_F * 0x1p-32f, rest.x * (M_PI_2_F * 0x1p-64f));
  const uint quadrant = (as_uint2(turns).y + (1 << 29)) >> 30;
  return (Angle){x < 0 ? -quadrant : quadrant, (x < 0 ? -r : r) + (x - x)};
}

INLINE float sine(Angle angle, uint quarter_turns) {
  const float odd[] = {1, -1. / 6, 1. / 120, -1. / 5040, 1. / 362880};
  const float even[] = {1, -1. / 2, 1. / 24, -1. / 720, 1. / 40320};
  const float r = angle.rest;
  const uint quadrant = angle.quadrant + quarter_turns;
  const float cosine = POLYNOMIAL(float, r* r, even, 5), sine = r * POLYNOMIAL(float, r* r, odd, 5);
  const float sign = as_float(__il_bfi(0x80000000, quadrant << 30, as_uint(1.0f)));
  return (quadrant & 1 ? cosine : sine) * sign;
}

// The usual case stands outside the branch, so that sin(x) and cos(x) share their work.
INLINE float sine(float x, uint quarter_turns) {
  const float usual = sine(reduce(x), quarter_turns);
  return is_huge(x) ? sine(reduce_huge(x), quarter_turns) : usual;
}
BUILTIN float libclc_sin(float);
BUILTIN float libclc_cos(float);
SYNONYM(sin, __il_has_fma() ? sine(x, 0) : libclc_sin(x))
SYNONYM(cos, __il_has_fma() ? sine(x, 1) : libclc_cos(x))

BUILTIN float sincos(float x, float* cosine) {
  if (!__il_has_fma()) return *cosine = libclc_cos(x), libclc_sin(x);
  Angle angle = reduce(x);
  if (is_huge(x)) angle = reduce_huge(x);
  *cosine = sine(angle, 1);
  return sine(angle, 0);
}
OTHER_SINCOS(float)

// log2 of a normal number as a sum of two floats, from the series of atanh((m - 1) / (m + 1)).
INLINE float2 long_log2(float x) {
  const double factor = 2 / M_LN2;
  const float series[] = {factor / 3, factor / 5, factor / 7, factor / 9, factor / 11};
  const int exponent = (as_int(x) - as_int(M_SQRT1_2_F)) >> 23;
  const float f = as_float(as_uint(x) - ((uint)exponent << 23)) - 1,
              reciprocal = __il_div(1, f + 2);
  const float s = f * reciprocal, s_low = reciprocal * fma(-s, f, fma(-2, s, f)), square = s * s;
  const float head = (float)factor * s;
  const float head_error = fma((float)(factor - (float)factor), s, fma((float)factor, s, -head));
  const float errors = fma(s_low, fma(square, (float)factor, (float)factor), head_error);
  const float tail = fma(s * square, POLYNOMIAL(float, square, series, 5), errors);
  const float high = exponent + head;
  return (float2)(high, exponent - high + head + tail);
}

BUILTIN float libclc_powr(float, float);
BUILTIN float powr(float x, float y) {
  if (!__il_has_fma()) return libclc_powr(x, y);
  const float2 bits = long_log2(x);
  const float rough_bits = x >= FLT_MIN ? (x < INFINITY ? bits.x : x) : x >= 0 ? -INFINITY : NAN;
  const float high = y * rough_bits, low = fma(y, bits.y, fma(y, bits.x, -high));
  const float biased = clamp(high + low, -126.0f, 127.0f) + EXPONENT_ROUNDER;
  const float precise =
      exp2(high - (biased - EXPONENT_ROUNDER) + low) * as_float(as_uint(biased) << 23);
  // The product is infinite or NaN in every special case that calls for it.
  return fabs(high) < 200 ? precise : high < 0 ? 0 : high * INFINITY;
}
POW(float)
