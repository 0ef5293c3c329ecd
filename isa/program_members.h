#pragma once

#include "isa/program.h"
#include "support/serialise.h"

// The order of a program's members in its binary. A change here needs a new format version, and
// the old order kept for reading.
namespace taiga::isa {

void members(auto& archive, MaybeConst<Origin> auto& origin) {
  archive(origin.il_line, origin.file, origin.line, origin.column);
}

void members(auto& archive, MaybeConst<SourceFile> auto& file) { archive(file.name, file.text); }

void members(auto& archive, MaybeConst<Kernel> auto& kernel) {
  archive(kernel.name, kernel.abi, kernel.pixel_mode, kernel.words);
  archive(kernel.registers, kernel.shared_registers, kernel.stack_size, kernel.lds_bytes,
          kernel.scratch_elements, kernel.keeps_f32_denormals, kernel.keeps_f64_denormals);
  archive(kernel.metadata, kernel.files, kernel.origins, kernel.slot_origins);
}

inline constexpr std::uint32_t program_format_version = 3;

void members(auto& archive, MaybeConst<Program> auto& program,
             std::uint32_t version = program_format_version) {
  archive(program.kind, program.chip, program.options, program.kernels, program.il, program.sources,
          program.unlinked);
  if (version >= 2) archive(program.probed, program.debug_info);
  if (version < 3) return;
  for (auto& kernel : program.kernels)
    archive(kernel.loop_constants, kernel.boolean_constants, kernel.comparisons);
}

} // namespace taiga::isa
