// libclc rescales only when the whole sum of squares underflows, but with denormals flushed a
// single square can vanish from a sum that does not.
#include "il.h"

INLINE bool is_safe(float squares) { return squares >= 0x1p-96f && squares < INFINITY; }
INLINE float safe_scale(float squares) { return squares < 1 ? 0x1p86f : 0x1p-66f; }

#define GEOMETRY(T)                                                                                \
  BUILTIN float length(T p) {                                                                      \
    const float squares = dot(p, p);                                                               \
    if (is_safe(squares)) return sqrt(squares);                                                    \
    p *= safe_scale(squares);                                                                      \
    return __il_div(sqrt(dot(p, p)), safe_scale(squares));                                         \
  }                                                                                                \
  BUILTIN float distance(T a, T b) { return length(a - b); }                                       \
  BUILTIN T normalize(T p) {                                                                       \
    float squares = dot(p, p);                                                                     \
    if (!is_safe(squares)) {                                                                       \
      p *= safe_scale(squares);                                                                    \
      if (isinf(dot(p, p))) p = copysign(isinf(p) ? (T)1 : (T)0, p);                               \
      squares = dot(p, p) == 0 ? 1 : dot(p, p);                                                    \
    }                                                                                              \
    return p * rsqrt(squares);                                                                     \
  }
GEOMETRY(float2)
GEOMETRY(float3)
GEOMETRY(float4)
