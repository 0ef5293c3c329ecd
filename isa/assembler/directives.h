#pragma once

#include "isa/program.h"

// The directives that give a kernel's launch state, for reading and for printing.
namespace taiga::isa::assembler {

inline constexpr unsigned format_version = 1;
inline constexpr std::string_view abi_names[] = {"taiga", "amd_opencl", "llvm_r600"};
inline constexpr std::string_view comparison_names[] = {
    "never", "less", "equal", "less_equal", "greater", "not_equal", "greater_equal", "always"};

struct NumberDirective {
  std::string_view name;
  std::uint32_t Kernel::* member;
  std::uint32_t most;
  std::string_view summary; ///< Its name at the end of a disassembly, if it has one.
  std::uint32_t summary_unit = 1;
};

inline constexpr NumberDirective number_directives[] = {
    {"registers", &Kernel::registers, 128, "SQ_PGM_RESOURCES:NUM_GPRS"},
    {"shared_registers", &Kernel::shared_registers, 128},
    {"stack_size", &Kernel::stack_size, 255, "SQ_PGM_RESOURCES:STACK_SIZE"},
    {"lds_bytes", &Kernel::lds_bytes, 65536, "SQ_LDS_ALLOC:SIZE", 4},
    {"scratch_elements", &Kernel::scratch_elements, 16384, "MaxScratchRegsNeeded"},
    {"boolean_constants", &Kernel::boolean_constants, UINT32_MAX},
};

struct FlagDirective {
  std::string_view name;
  bool Kernel::* member;
};

inline constexpr FlagDirective flag_directives[] = {
    {"pixel_mode", &Kernel::pixel_mode},
    {"keeps_f32_denormals", &Kernel::keeps_f32_denormals},
    {"keeps_f64_denormals", &Kernel::keeps_f64_denormals},
};

} // namespace taiga::isa::assembler
