#pragma once

#include "isa/format.h"
#include "isa/opcodes.h"

#include <vector>

// Machine code taken apart: what the decoder yields and the encoder takes. Members are the
// hardware's fields, except that counts are true counts and targets are indices into Code.
namespace taiga::isa {

inline constexpr unsigned register_count = 128;
inline constexpr unsigned first_clause_temporary = 124;
inline constexpr unsigned max_alu_clause_slots = 128;
inline constexpr unsigned max_fetch_clause_length = 16;
inline constexpr unsigned max_jump_table_entries = 256;
inline constexpr unsigned max_burst = 16;
inline constexpr unsigned gds_bytes = 65536; ///< The global data share.
inline constexpr unsigned trans_unit = 4;    ///< Units 0 to 3 are x, y, z and w.

/// Values of AluSource::sel from 128 up; smaller ones are registers.
namespace sel {
inline constexpr std::array<std::uint16_t, 4> kcache{128, 160, 256, 288}; ///< 32 entries each.
inline constexpr std::uint16_t lds_queue_a = 219, lds_queue_b = 220;
inline constexpr std::uint16_t lds_pop_a = 221, lds_pop_b = 222;
inline constexpr std::uint16_t lds_direct_a = 223, lds_direct_b = 224;
inline constexpr std::uint16_t time_high = 227, time_low = 228, mask_high = 229, mask_low = 230;
inline constexpr std::uint16_t hardware_wave_id = 231, simd_id = 232, engine_id = 233;
inline constexpr std::uint16_t hardware_group_id = 234, wave_in_group = 235, waves_in_group = 236;
inline constexpr std::uint16_t odd_alu = 237, loop_index = 238;
inline constexpr std::uint16_t double_one_low = 244, double_one_high = 245;
inline constexpr std::uint16_t double_half_low = 246, double_half_high = 247;
inline constexpr std::uint16_t zero = 248, float_one = 249, int_one = 250, int_minus_one = 251;
inline constexpr std::uint16_t float_half = 252, literal = 253;
inline constexpr std::uint16_t previous_vector = 254, previous_scalar = 255;
inline constexpr std::uint16_t first_parameter = 448, parameter_count = 32; ///< For INTERP_*.
} // namespace sel

/// Where an instruction is and what it came from.
struct Provenance {
  std::uint32_t slot = 0;   ///< Its address in 64-bit slots, set by the decoder.
  std::uint32_t origin = 0; ///< Index into Kernel::origins.
};

struct AluSource {
  std::uint16_t sel = 0;
  std::uint8_t channel = 0;
  bool relative = false;
  bool negate = false;
  bool absolute = false;
};

enum class OutputScale : std::uint8_t { none, times2, times4, half };
enum class PredicateSelect : std::uint8_t { always = 0, when_clear = 2, when_set = 3 };
enum class IndexMode : std::uint8_t { ar = 0, loop = 4, shared = 5, shared_plus_ar = 6 };

struct AluInstruction : Provenance {
  AluOp op = AluOp::NOP;
  /// Not encoded: it follows from opcodes, channels and order. The decoder works it out, and the
  /// encoder refuses a bundle that would decode differently.
  std::uint8_t unit = 0;
  std::array<AluSource, 3> sources{};
  std::uint8_t gpr = 0;
  std::uint8_t channel = 0;
  bool relative = false;
  bool write = false; ///< Always set for OP3, and never for LDS_IDX_OP.
  bool clamp = false;
  OutputScale scale = OutputScale::none;
  std::uint8_t bank_swizzle = 0;
  IndexMode index_mode = IndexMode::ar;
  PredicateSelect predicate = PredicateSelect::always;
  bool update_exec_mask = false;
  bool update_predicate = false;
  LdsOp lds_op = LdsOp::ADD;
  std::uint8_t lds_offset = 0;

  unsigned source_count() const {
    return op == AluOp::LDS_IDX_OP ? info(lds_op).sources : info(op).sources;
  }
};

struct Bundle {
  std::vector<AluInstruction> instructions; ///< In the order of their units.
  std::array<std::uint32_t, 4> literals{};  ///< Only the slots that a source names are encoded.
};

enum class KcacheMode : std::uint8_t { none, lock16, lock32, lock_loop_index };

struct KcacheSet {
  KcacheMode mode = KcacheMode::none;
  std::uint8_t buffer = 0;
  std::uint8_t line = 0; ///< Entry 0 of the set is element 16 * line of the buffer.
  std::uint8_t index_mode = 0;
};

struct FetchInstruction : Provenance {
  FetchOp op = FetchOp::VFETCH;
  std::uint8_t source_gpr = 0;
  Swizzle source_swizzle = identity_swizzle; ///< Only textures use more than the first.
  std::uint8_t gpr = 0;
  Swizzle swizzle = identity_swizzle;
  bool source_relative = false;
  bool relative = false;
  std::uint8_t resource = 0;
  std::uint8_t resource_index_mode = 0;
  bool whole_quad = false;
  bool alternate_constants = false;

  // The vertex and memory classes.
  Format format;
  bool no_zero_snorm = false; ///< SRF_MODE_ALL.
  std::uint8_t endian_swap = 0;

  // The vertex class.
  std::uint8_t fetch_type = 2; ///< 2 adds nothing to the index.
  bool use_resource_format = false;
  bool no_stride = false;
  bool mega_fetch = false;
  std::uint8_t mega_fetch_bytes = 1;
  std::uint16_t offset = 0;

  // The texture class.
  std::uint8_t sampler = 0;
  std::uint8_t sampler_index_mode = 0;
  std::uint8_t gathered_channel = 0; ///< INST_MOD. Of a gradient: 1 for each pixel's own.
  std::int8_t lod_bias = 0;
  std::array<bool, 4> normalized{};
  std::array<std::int8_t, 3> half_texel_offset{};

  // The memory class.
  bool uncached = false;
  bool indexed = false;
  std::uint8_t element_dwords = 4;
  std::uint8_t burst = 1;
  std::uint16_t array_base = 0;
  std::uint16_t array_size = 0; ///< The field as encoded: the largest index.

  /// Of MEM_GDS, whose sources x, y and z are those of an LDS operation, and whose elements x and
  /// y are what that would put in queues A and B.
  LdsOp gds_op = LdsOp::ADD;
  std::uint8_t gds_offset = 0;
  bool uses_counter = false; ///< ALLOC_CONSUME: the address is that of append counter `counter`.
  std::uint8_t counter = 0;
  bool broadcasts = false; ///< Only the first active lane takes part, and all get its result.
};

/// The operands of the memory, rat and pixel classes.
struct Export {
  std::uint8_t gpr = 0;
  bool relative = false;
  std::uint8_t index_gpr = 0;
  bool indexed = false;     ///< Bit 0 of TYPE.
  bool acknowledge = false; ///< Bit 1 of TYPE.
  bool mark = false;
  std::uint8_t element_dwords = 4;
  std::uint8_t burst = 1;
  std::uint8_t mask = 15;
  std::uint16_t array_base = 0; ///< For a pixel export, the number of the output.
  std::uint16_t array_size = 0; ///< The field as encoded: the largest index.
  std::uint8_t rat = 0;
  RatOp rat_op = RatOp::NOP;
  std::uint8_t rat_index_mode = 0;
  Swizzle swizzle = identity_swizzle; ///< The pixel class has this in place of a mask.
};

/// The operands of GLOBAL_WAVE_SYNC.
struct WaveSync {
  enum class Operation : std::uint8_t { signal, wait, barrier, initialise };
  static constexpr unsigned resource_count = 32;

  Operation operation = Operation::signal;
  std::uint16_t value = 0;
  bool is_signed = false;
  std::uint8_t resource = 0;
  std::uint8_t value_index_mode = 0; ///< A control-flow index takes the value's place.
  std::uint8_t resource_index_mode = 0;
};

enum class CfCondition : std::uint8_t { active, never, constant_set, constant_clear };

struct CfInstruction : Provenance {
  CfOp op = CfOp::NOP;
  bool end_of_program = false;
  bool barrier = true;
  bool valid_pixel_mode = false;
  bool whole_quad_mode = false;

  // The flow class.
  /// An index into Code; for WAIT_ACK, the count of its ADDR field. For a clause it is 0, or the
  /// slot before which the encoder must not put it.
  std::uint32_t target = 0;
  std::uint8_t pop_count = 0;
  CfCondition condition = CfCondition::active;
  std::uint8_t constant = 0;
  std::uint8_t count = 0;
  std::uint8_t jump_table = 0; ///< 0 to 3 name a byte of the constant, and 4 and 5 an index.
  WaveSync sync;

  // The alu class. Sets 2 and 3 are encoded in an ALU_EXTENDED word before the instruction.
  bool alternate_constants = false;
  std::array<KcacheSet, 4> kcache{};
  std::vector<Bundle> bundles;

  std::vector<FetchInstruction> fetches;
  Export output;
};

using Code = std::vector<CfInstruction>;

} // namespace taiga::isa
