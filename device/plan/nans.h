#pragma once

#include "device/plan/ops.h"

namespace taiga::device {

/// Which NaN an operation of meaning.h gives, where the manual says that it is not the default
/// one. The result counts only in the lanes where the operation's own is a NaN. Unlike those of
/// meaning.h, these parameters have a register's exact bits; a lone D only where it is a NaN.
template <template <class> class V> struct Nans {
  using N = Numerics<V>;
  using U = V<std::uint32_t>;
  using F = V<float>;
  using D = V<double>;

  static D FLT32_TO_FLT64(U a) {
    return join(a << 29, (a & N::sign_bit) | 0x7FF00000 | (a & 0x7FFFFF) >> 3);
  }
  static F FLT64_TO_FLT32(D a) { return N::as_float((high(a) & N::sign_bit) | 0x7FC00000); }
  static D LDEXP_64(D a) { return a; }
  static D FREXP_64(U low, U high) {
    const D a = join(low, high);
    return select(is_nan(a), a, join(U(0), U(default_nan_64 >> 32)));
  }
  static D MAX_64(D /*a*/, D b) { return b; }
  static D MIN_64(D /*a*/, D b) { return b; }
  static D CNDNE_64(D a, D b, D c) { return select(a != 0.0, b, c); }
  static D NEGATE_64(D a) { return -a; }
  static D ABSOLUTE_64(D a) { return absolute(a); }
  static D FLUSH_64(D a) { return a; }
};

#define TAIGA_OWN_NANS(X)                                                                          \
  X(FLT32_TO_FLT64)                                                                                \
  X(FLT64_TO_FLT32)                                                                                \
  X(LDEXP_64) X(FREXP_64) X(MAX_64) X(MIN_64) X(CNDNE_64) X(NEGATE_64) X(ABSOLUTE_64) X(FLUSH_64)

constexpr bool has_own_nan(Op op) {
#define TAIGA_CASE(name) case Op::name:
  switch (op) {
    TAIGA_OWN_NANS(TAIGA_CASE) return true;
  default: return false;
  }
#undef TAIGA_CASE
}

/// Calls `visit.template operator()<function, its NaN's function>(op)` for each that has one.
template <template <class> class V> constexpr void for_each_own_nan(auto visit) {
#define TAIGA_VISIT(name) visit.template operator()<&Meaning<V>::name, &Nans<V>::name>(Op::name);
  TAIGA_OWN_NANS(TAIGA_VISIT)
#undef TAIGA_VISIT
}

#undef TAIGA_OWN_NANS

} // namespace taiga::device
