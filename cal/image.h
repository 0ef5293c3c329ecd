#pragma once

#include "cal/include/cal.h"
#include "isa/chip.h"
#include "isa/program.h"

// What the compiler library hands to the runtime library. Either may free what the other made.
struct CALobjectRec {
  taiga::isa::Program program;
};

struct CALimageRec {
  std::vector<taiga::isa::Program> programs; ///< For different chips.
};

namespace taiga::cal {

/// The first image format: a magic word, then each program binary after its size.
std::string save_image(const CALimageRec& image);
Result<CALimageRec> load_image(std::string_view bytes);

/// A chip of the user's own counts as the one whose code it can run.
CALtarget target_of(const isa::Chip& chip);

} // namespace taiga::cal
