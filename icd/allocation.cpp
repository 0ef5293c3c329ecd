#include "icd/allocation.h"

#include "device/device.h"
#include "icd/checking.h"
#include "icd/platform.h"

namespace taiga::icd {

Result<Allocation> Allocation::create(std::uint64_t bytes) {
  const auto address = card().memory().allocate(bytes);
  if (!address) return address.error();
  set_unwritten(*address, bytes, false);
  Allocation allocation;
  allocation.address_ = *address;
  return allocation;
}

Allocation::~Allocation() {
  if (address_ != 0) card().memory().release(address_);
}

std::byte* Allocation::data() const { return card().memory().at(address_); }

} // namespace taiga::icd
