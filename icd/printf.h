#pragma once

#include "il/metadata.h"

#include <span>

namespace taiga::icd {

/// The text of the records in a printf buffer. The operand of %s is an address in `memory`.
/// A kernel can write anything there, so output ends at the first record that makes no sense.
std::string format_printf_records(std::span<const std::byte> buffer,
                                  const std::vector<il::PrintfFormat>& formats,
                                  std::span<const std::byte> memory);

} // namespace taiga::icd
