#include "isa/chip.h"

#include "support/text.h"

#include <fmt/format.h>

namespace taiga::isa {

std::span<const Chip> known_chips() {
  constexpr std::uint32_t kib = 1 << 10;
  constexpr std::uint64_t mib = 1 << 20;
  // Never destroyed: applications call in from their own static destructors.
  static const auto& chips = *new std::vector<Chip>{
      {"Cypress", "Radeon HD 5870", 64, 20, 850, 256, 32768, 1024 * mib, true, 2, 1200, 4, 8,
       512 * kib, 32, 496},
      {"Juniper", "Radeon HD 5770", 64, 10, 850, 256, 32768, 1024 * mib, false, 1, 1200, 4, 4,
       256 * kib, 32, 248},
      {"Redwood", "Radeon HD 5670", 64, 5, 775, 256, 32768, 1024 * mib, false, 1, 1000, 4, 4,
       128 * kib, 16, 248},
      {"Cedar", "Radeon HD 5450", 32, 2, 650, 128, 32768, 512 * mib, false, 1, 800, 2, 2, 64 * kib,
       16, 192},
  };
  return chips;
}

Result<Chip> find_known_chip(std::string_view name) {
  std::vector<std::string> names;
  for (const Chip& chip : known_chips()) {
    names.push_back(to_lower(chip.name));
    if (names.back() == to_lower(trim(name))) return chip;
  }
  return Error{fmt::format("unknown chip '{}'; the chips are {}", name, fmt::join(names, ", "))};
}

Result<Chip> find_chip(std::string_view name) {
  return names_chip_file(name) ? read_chip_file(std::string(name)) : find_known_chip(name);
}

bool names_chip_file(std::string_view name) { return to_lower(name).ends_with(".json"); }

} // namespace taiga::isa
