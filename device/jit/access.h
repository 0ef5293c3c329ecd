#pragma once

#include "device/jit/value.h"

namespace taiga::device::jit {

/// A load or store by one slice.
struct SliceAccess {
  Access access;
  Ref data; ///< The start of the space.
  U limit;  ///< Uniform.
  U index;  ///< A vector, or with `stride`, the first lane's.
  std::optional<std::uint32_t> stride;
  unsigned lanes;
  U active; ///< One bit for each lane.
};

/// The results are scalars if the address is.
std::array<U, 4> emit_load(const SliceAccess& slice);
U emit_lds_atomic(const SliceAccess& slice, Op op, std::span<const U> operands);
void emit_store(const SliceAccess& slice, std::span<const U> values);

} // namespace taiga::device::jit
