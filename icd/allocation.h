#pragma once

#include "device/memory.h"

namespace taiga::icd {

/// Owns a block of the card's memory.
class Allocation {
public:
  static Result<Allocation> create(std::uint64_t bytes);

  Allocation() = default;
  Allocation(Allocation&& other) noexcept : address_(std::exchange(other.address_, 0)) {}
  Allocation& operator=(Allocation&& other) noexcept {
    std::swap(address_, other.address_);
    return *this;
  }
  ~Allocation();

  device::Address address() const { return address_; }
  std::byte* data() const;

private:
  device::Address address_ = 0;
};

} // namespace taiga::icd
