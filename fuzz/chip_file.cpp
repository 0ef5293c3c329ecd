#include "isa/chip_file.h"

#include "cli/sweep/sweep.h"
#include "fuzz/harness.h"
#include "support/text.h"

/// A chip file or, one to a line, the changes of --set or the axes of --vary. A chip survives being
/// written and read.
void taiga::fuzz::try_input(std::string_view input) {
  std::vector<std::string> changes;
  for (const std::string_view line : split(input, '\n'))
    changes.emplace_back(line);
  if (const auto grid = cli::parse_grid(changes))
    static_cast<void>(grid->label(grid->points.back()));
  auto chip = isa::change_chip(isa::known_chips()[0], changes);
  if (!chip) chip = isa::read_chip_file(file_with(input));
  if (!chip) return;
  const std::string text = isa::write_chip_file(*chip, false);
  require(isa::write_chip_file(required(isa::read_chip_file(file_with(text))), false) == text);
}
