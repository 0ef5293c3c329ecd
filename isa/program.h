#pragma once

#include "support/result.h"

#include <cstdint>
#include <string_view>
#include <vector>

namespace taiga::isa {

/// Whose conventions a kernel follows for constants, resources and RATs; see abi.h.
enum class Abi : std::uint8_t { taiga, amd_opencl, llvm_r600 };

/// The text that an instruction came from. Lines count from 1, and 0 means unknown.
struct Origin {
  std::uint32_t il_line = 0; ///< In Program::il.
  std::uint32_t file = 0;    ///< Index into Kernel::files.
  std::uint32_t line = 0;
  std::uint32_t column = 0;

  auto operator<=>(const Origin&) const = default;
};

/// A sampler's DEPTH_COMPARE_FUNCTION: when a reference passes against a texel.
enum class Comparison : std::uint8_t {
  never,
  less,
  equal,
  less_equal,
  greater,
  not_equal,
  greater_equal,
  always
};

/// One kernel's machine code and the register values that launch it.
struct Kernel {
  std::string name;
  Abi abi = Abi::taiga;
  bool pixel_mode = false;
  std::vector<std::uint32_t> words;

  std::uint32_t registers = 0;        ///< NUM_GPRS.
  std::uint32_t shared_registers = 0; ///< For the index modes that name them.
  std::uint32_t stack_size = 0;       ///< STACK_SIZE.
  std::uint32_t lds_bytes = 0;        ///< Without what `__local` arguments add.
  std::uint32_t scratch_elements = 0; ///< Of 16 bytes, for each lane.
  bool keeps_f32_denormals = false;
  bool keeps_f64_denormals = true;

  /// Arguments and the rest of what a runtime needs, as text that il::parse_metadata reads.
  std::string metadata;

  std::vector<std::string> files;
  std::vector<Origin> origins{Origin{}};   ///< The first is the unknown origin.
  std::vector<std::uint32_t> slot_origins; ///< For each slot an index into `origins`, or empty.

  static constexpr unsigned max_loop_constants = 32, max_samplers = 18;
  // State that only listings give. What the lists lack is zero.
  std::vector<std::uint32_t>
      loop_constants;                  ///< SQ_LOOP_CONST, by CF_CONST; jump tables share them.
  std::uint32_t boolean_constants = 0; ///< SQ_BOOL_CONST.
  std::vector<Comparison> comparisons; ///< By sampler.

  bool operator==(const Kernel&) const = default;
};

/// The fields of an SQ_LOOP_CONST.
struct LoopConstant {
  std::uint32_t trips : 12, first_index : 12;
  std::int32_t step : 8;
};

struct SourceFile {
  std::string name;
  std::string text;

  bool operator==(const SourceFile&) const = default;
};

enum class ProgramKind : std::uint8_t { executable, object, library };

/// What a program binary holds.
struct Program {
  ProgramKind kind = ProgramKind::executable;
  std::string chip;
  std::string options;
  std::vector<Kernel> kernels;
  std::string il;
  std::vector<SourceFile> sources; ///< For reports that quote a line.
  std::string unlinked;            ///< Of an object or library: bytes that the front end reads.
  /// The program binary of a second build, with probes; usually empty.
  std::string probed;
  /// A serialised taiga::DebugInfo, if the program was built for the debugger.
  std::string debug_info;

  bool operator==(const Program&) const = default;
};

/// The bytes of a program binary, in the current version of the format.
std::string save_program(const Program& program);

/// Reads a program binary of any released version, or another compiler's ELF file.
Result<Program> load_program(std::string_view bytes);

} // namespace taiga::isa
