// The functions of multiples of pi. libclc's lose the signs that the specification gives zeros.
#include "il.h"

#define HALF_TURNS(T)                                                                              \
  BUILTIN T libclc_sinpi(T), libclc_cospi(T), libclc_tanpi(T), libclc_atanpi(T);                   \
  BUILTIN T sinpi(T x) { return x == trunc(x) && isfinite(x) ? copysign((T)0, x) : libclc_sinpi(x); } \
  BUILTIN T cospi(T x) {                                                                           \
    const T cosine = libclc_cospi(x);                                                              \
    return cosine == 0 ? fabs(cosine) : cosine;                                                    \
  }                                                                                                \
  BUILTIN T tanpi(T x) {                                                                           \
    const T whole = floor(x), fraction = x - whole;                                                \
    const bool is_odd = whole / 2 != floor(whole / 2);                                             \
    if (fraction == 0) return copysign((T)0, is_odd ? -x : x);                                     \
    if (fraction == (T)0.5f && x + x == trunc(x + x)) return is_odd ? -INFINITY : INFINITY;        \
    return libclc_tanpi(x);                                                                        \
  }                                                                                                \
  BUILTIN T atanpi(T x) { return copysign(libclc_atanpi(x), x); }
HALF_TURNS(float)
HALF_TURNS(double)
