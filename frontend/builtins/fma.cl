// The fused multiply-add of chips that have none, as one of the helpers of helpers.cl.
#include "il.h"

float __taiga_u64_to_f32(ulong);

// Significands are lined up at this bit, which leaves room for the carries of a product and a sum.
enum { UNIT_BIT = 60, FRACTION_BITS = 23, BIAS = 127, SPECIAL = 255 };

INLINE int exponent_field(float x) { return as_uint(x) >> FRACTION_BITS & SPECIAL; }
INLINE ulong significand(float x) { return (as_uint(x) & 0x7fffff) | 0x800000; }

// The lowest bit remembers whether any were lost, which is all that rounding needs of them.
INLINE ulong shift_sticky(ulong n, int count) {
  const ulong kept = n >> min(count, 63);
  return kept | (kept << min(count, 63) != n);
}

INLINE float of_normal_numbers(float a, float b, float c) {
  const int product_exponent = exponent_field(a) + exponent_field(b) - 2 * BIAS;
  const int addend_exponent = exponent_field(c) - BIAS;
  const int exponent = max(product_exponent, addend_exponent);
  const ulong whole_product = significand(a) * significand(b) << (UNIT_BIT - 2 * FRACTION_BITS);
  const ulong whole_addend = significand(c) << (UNIT_BIT - FRACTION_BITS);
  const long product = shift_sticky(whole_product, exponent - product_exponent);
  const long addend = shift_sticky(whole_addend, exponent - addend_exponent);

  const uint product_sign = (as_uint(a) ^ as_uint(b)) & 0x80000000;
  const long sum = as_int(product_sign ^ as_uint(c)) < 0 ? product - addend : product + addend;
  if (sum == 0) return 0;
  const uint sign = sum < 0 ? product_sign ^ 0x80000000 : product_sign;
  const float rounded = __taiga_u64_to_f32(abs(sum));
  const int field = exponent_field(rounded) + exponent - UNIT_BIT;
  if (field <= 0) return as_float(sign);
  if (field >= SPECIAL) return as_float(sign | as_uint(INFINITY));
  return as_float(sign | field << FRACTION_BITS | (as_uint(rounded) & 0x7fffff));
}

// Denormals count as zero, as everywhere on the card.
float __taiga_fma_f32(float a, float b, float c) {
  const int lowest = min(exponent_field(a), exponent_field(b));
  const int highest = max(exponent_field(a), exponent_field(b));
  if (lowest == 0 || highest == SPECIAL) return a * b + c; // The product is exact.
  if (exponent_field(c) == SPECIAL) return c;
  if (exponent_field(c) == 0) return a * b;
  return of_normal_numbers(a, b, c);
}
