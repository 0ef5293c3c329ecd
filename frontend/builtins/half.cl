// Half-precision storage, on Evergreen's conversion instructions.
#include "il.h"

#define LOAD(NAME, N, STRIDE, ALIGNMENT, SPACE)                                                    \
  BUILTIN float##N NAME##N(size_t offset, const SPACE half *p) {                                   \
    typedef ushort##N __attribute__((aligned(ALIGNMENT))) Bits;                                    \
    const SPACE ushort *first = (const SPACE ushort *)p + offset * STRIDE;                         \
    float##N values = 0;                                                                           \
    _Pragma("unroll") for (int i = 0; i < N; ++i) values[i] =                                      \
        __il_f162f(N == 3 ? first[i] : (*(const SPACE Bits *)first)[i]);                           \
    return values;                                                                                 \
  }

#define STORE(NAME, N, STRIDE, ALIGNMENT, SPACE, T, MODE)                                          \
  BUILTIN void NAME##N##MODE(T##N values, size_t offset, SPACE half *p) {                          \
    typedef ushort##N __attribute__((aligned(ALIGNMENT))) Bits;                                    \
    SPACE ushort *first = (SPACE ushort *)p + offset * STRIDE;                                     \
    ushort##N bits = 0;                                                                            \
    _Pragma("unroll") for (int i = 0; i < N; ++i) bits[i] = __taiga_half##MODE(values[i]);         \
    if (N == 3)                                                                                    \
      first[0] = bits[0], first[1] = bits[1], first[N - 1] = bits[N - 1];                          \
    else                                                                                           \
      *(SPACE Bits *)first = bits;                                                                 \
  }

#define WIDTHS(X, NAME, ...)                                                                       \
  X(NAME##_half, 2, 2, 2, __VA_ARGS__) X(NAME##a_half, 2, 2, 4, __VA_ARGS__)                       \
  X(NAME##_half, 3, 3, 2, __VA_ARGS__) X(NAME##a_half, 3, 4, 8, __VA_ARGS__)                       \
  X(NAME##_half, 4, 4, 2, __VA_ARGS__) X(NAME##a_half, 4, 4, 8, __VA_ARGS__)                       \
  X(NAME##_half, 8, 8, 2, __VA_ARGS__) X(NAME##a_half, 8, 8, 16, __VA_ARGS__)                      \
  X(NAME##_half, 16, 16, 2, __VA_ARGS__) X(NAME##a_half, 16, 16, 32, __VA_ARGS__)

#define LOADS(SPACE)                                                                               \
  BUILTIN float vload_half(size_t offset, const SPACE half *p) {                                   \
    return __il_f162f(((const SPACE ushort *)p)[offset]);                                          \
  }                                                                                                \
  WIDTHS(LOAD, vload, SPACE)
LOADS(global)
LOADS(local)
LOADS(private)
LOADS(constant)

// Rounds to odd, after which a second rounding to far fewer bits is as good as the only one.
// Numbers too small for a float stay apart from zero.
INLINE float narrow(double x) {
  const float truncated = convert_float_rtz(x);
  const uint sticky = truncated == 0 ? as_uint(FLT_MIN) : 1;
  return as_float(as_uint(truncated) | (truncated != x && x == x ? sticky : 0));
}

#define STORES(SPACE, T, MODE)                                                                     \
  BUILTIN void vstore_half##MODE(T value, size_t offset, SPACE half *p) {                          \
    ((SPACE ushort *)p)[offset] = __taiga_half##MODE(value);                                       \
  }                                                                                                \
  WIDTHS(STORE, vstore, SPACE, T, MODE)
#define SPACES(T, MODE) STORES(global, T, MODE) STORES(local, T, MODE) STORES(private, T, MODE)
#define ROUNDING(MODE, OPCODE)                                                                     \
  INLINE ushort __taiga_half##MODE(float x) { return __il_##OPCODE(x); }                           \
  BUILTIN __attribute__((noinline)) ushort __taiga_half##MODE(double x) {                          \
    return __il_##OPCODE(narrow(x));                                                               \
  }                                                                                                \
  SPACES(float, MODE) SPACES(double, MODE)
ROUNDING(, f2f16_near)
ROUNDING(_rte, f2f16_near)
ROUNDING(_rtz, f2f16)
ROUNDING(_rtp, f2f16_plus_inf)
ROUNDING(_rtn, f2f16_neg_inf)
