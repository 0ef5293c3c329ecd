#pragma once

#include "isa/code.h"

#include <string>

// How listings write things, for the disassembler and the assembler alike.
namespace taiga::isa::spelling {

inline constexpr std::string_view channels = "xyzw", units = "xyzwt", selectors = "xyzw01?_";
inline constexpr std::string_view scales[] = {"", "*2", "*4", "/2"};
inline constexpr std::string_view vector_swizzles[] = {"VEC_012", "VEC_021", "VEC_120",
                                                       "VEC_102", "VEC_201", "VEC_210"};
inline constexpr std::string_view trans_swizzles[] = {"SCL_210", "SCL_122", "SCL_212", "SCL_221"};

struct NamedSource {
  std::string_view name;
  std::uint16_t sel;
};

/// A name comes before any that it starts with.
inline constexpr NamedSource special_sources[] = {
    {"QA.pop", sel::lds_pop_a},
    {"QB.pop", sel::lds_pop_b},
    {"QA", sel::lds_queue_a},
    {"QB", sel::lds_queue_b},
    {"LDS_DIRECT_A", sel::lds_direct_a},
    {"LDS_DIRECT_B", sel::lds_direct_b},
    {"TIME_HI", sel::time_high},
    {"TIME_LO", sel::time_low},
    {"MASK_HI", sel::mask_high},
    {"MASK_LO", sel::mask_low},
    {"HW_WAVE_ID", sel::hardware_wave_id},
    {"SIMD_ID", sel::simd_id},
    {"SE_ID", sel::engine_id},
    {"HW_GRP_ID", sel::hardware_group_id},
    {"WAVE_ID_IN_GRP", sel::wave_in_group},
    {"NUM_WAVES_IN_GRP", sel::waves_in_group},
    {"HW_ALU_ODD", sel::odd_alu},
    {"AL", sel::loop_index},
    {"1.0_DBL_L", sel::double_one_low},
    {"1.0_DBL_M", sel::double_one_high},
    {"0.5_DBL_L", sel::double_half_low},
    {"0.5_DBL_M", sel::double_half_high},
};

struct InlineConstant {
  std::string_view name;
  std::uint16_t sel;
  std::uint32_t bits;
};

inline constexpr InlineConstant inline_constants[] = {{"0.0f", sel::zero, 0},
                                                      {"1.0f", sel::float_one, 0x3F800000},
                                                      {"1", sel::int_one, 1},
                                                      {"-1", sel::int_minus_one, 0xFFFFFFFF},
                                                      {"0.5", sel::float_half, 0x3F000000}};

/// By WaveSync::Operation.
inline constexpr std::string_view wave_syncs[] = {"GWS_SEMA_V", "GWS_SEMA_P", "GWS_BARRIER",
                                                  "GWS_INIT"};

/// Opcodes that no compute or pixel kernel can use.
struct OtherStage {
  std::string_view start_of_name, kind;
  unsigned first_code, last_code;
};

inline constexpr OtherStage other_stages[] = {
    {"CALL_FS", "control-flow", 19, 19},
    {"EMIT_", "control-flow", 21, 22},
    {"CUT_VERTEX", "control-flow", 23, 23},
    {"MEM_STREAM", "control-flow", 64, 79},
    {"MEM_RING", "control-flow", 82, 82},
    {"MEM_RING", "control-flow", 88, 90},
    {"STORE_FLAGS", "OP2", 218, 218},
    {"LOAD_STORE_FLAGS", "OP2", 219, 219},
    {"SEMANTIC", "fetch", 1, 1},
    {"TF_WRITE", "memory", 5, 5},
};
inline constexpr std::string_view is_for_other_stages =
    "is for the vertex, geometry and tessellation stages, which Taiga does not run";

/// The first word of an instruction. It holds the opcode and, for some, an operation and a type.
std::string mnemonic(const AluInstruction& instruction);
std::string mnemonic(const FetchInstruction& instruction);
std::string mnemonic(const CfInstruction& instruction);

/// "32_32_FLOAT", or the number of a format that Taiga does not know.
std::string format_name(DataFormat format);

} // namespace taiga::isa::spelling
