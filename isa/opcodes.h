#pragma once

#include <cstdint>
#include <string_view>

// Evergreen's opcodes, spelled as in AMD's manual. The .def files hold one row for each.
namespace taiga::isa {

enum class AluOp : std::uint8_t {
#define TAIGA_ALU_OP(name, ...) name,
#include "isa/alu_ops.def"
#undef TAIGA_ALU_OP
};

enum class AluEncoding : std::uint8_t { op2, op3 };
enum class AluUnits : std::uint8_t { any, vector, trans };
/// Negation, absolute value, output scaling and clamping apply to the float types alone.
enum class AluType : std::uint8_t { bits, f32, f64 };

struct AluOpInfo {
  enum Trait : std::uint16_t {
    commutative = 1, ///< Sources 0 and 1 can change places.
    sets_predicate = 2,
    chained = 4, ///< Reads the result of another slot of its bundle.
    side_effect = 8,
    needs_fp64 = 16,
    boolean = 32, ///< The result is all ones or zero.
    associative = 64,
    selects = 128,  ///< The result is a copy of source 1 or source 2.
    rounds = 256,   ///< Follows the rounding mode.
    one_flop = 512, ///< What a profile counts for it: for a double, over all its slots.
    two_flops = 1024,
    counts_predicate = 2048, ///< The result is a nesting count, and the predicate is set at zero.
    kills = 4096,            ///< Drops the pixel's exports where its test holds.
    prefers_vector = 8192,   ///< The manual disagrees with itself on whether t runs it.
    interpolates = 16384,    ///< Its last source is a parameter of the pixel's primitive.
  };

  std::string_view name;
  AluEncoding encoding;
  std::uint16_t code;
  std::uint8_t sources;
  AluUnits units;
  std::uint8_t slots; ///< How many vector slots must hold the opcode together.
  AluType source_type;
  AluType result_type;
  std::uint16_t traits;

  constexpr bool has(Trait trait) const { return (traits & trait) != 0; }
};

inline constexpr AluOpInfo alu_ops[] = {
#define TAIGA_ALU_OP(name, encoding, code, sources, units, slots, source, result, traits)          \
  {#name,                                                                                          \
   AluEncoding::encoding,                                                                          \
   code,                                                                                           \
   sources,                                                                                        \
   AluUnits::units,                                                                                \
   slots,                                                                                          \
   AluType::source,                                                                                \
   AluType::result,                                                                                \
   [] {                                                                                            \
     using enum AluOpInfo::Trait;                                                                  \
     return std::uint16_t(traits);                                                                 \
   }()},
#include "isa/alu_ops.def"
#undef TAIGA_ALU_OP
};
constexpr const AluOpInfo& info(AluOp op) { return alu_ops[static_cast<unsigned>(op)]; }

/// What an LDS, GDS or RAT operation leaves in memory. All but the first two are atomic.
enum class Update : std::uint8_t {
  none,
  store,
  exchange,
  add,
  subtract,
  reverse_subtract,
  increment,
  decrement,
  min_int,
  max_int,
  min_uint,
  max_uint,
  bit_and,
  bit_or,
  bit_xor,
  mask_or,
  compare_exchange,
  compare_exchange_float,
};

enum class LdsOp : std::uint8_t {
#define TAIGA_LDS_OP(name, ...) name,
#include "isa/lds_ops.def"
#undef TAIGA_LDS_OP
};

struct LdsOpInfo {
  enum Trait : std::uint8_t {
    paired = 1,        ///< Does the same to a second dword, IDX_OFFSET dwords on.
    stride_64 = 2,     ///< IDX_OFFSET counts 64 dwords.
    two_addresses = 4, ///< Source 1 is an address too.
    extends_sign = 8,
    gds_only = 16,
  };

  std::string_view name;
  std::uint8_t code;
  std::uint8_t sources;
  std::uint8_t results; ///< The first enters queue A, the second queue B.
  Update update;
  std::uint8_t bytes;
  LdsOp without_return; ///< Itself, if it has no such form.
  std::uint8_t traits;

  constexpr bool has(Trait trait) const { return (traits & trait) != 0; }
  constexpr bool writes() const { return update != Update::none; }
};

inline constexpr LdsOpInfo lds_ops[] = {
#define TAIGA_LDS_OP(name, code, sources, results, update, bytes, without_return, traits)          \
  {#name, code, sources, results, Update::update, bytes, LdsOp::without_return, [] {               \
     using enum LdsOpInfo::Trait;                                                                  \
     return std::uint8_t(traits);                                                                  \
   }()},
#include "isa/lds_ops.def"
#undef TAIGA_LDS_OP
};
constexpr const LdsOpInfo& info(LdsOp op) { return lds_ops[static_cast<unsigned>(op)]; }

enum class RatOp : std::uint8_t {
#define TAIGA_RAT_OP(name, ...) name,
#include "isa/rat_ops.def"
#undef TAIGA_RAT_OP
};

struct RatOpInfo {
  enum Trait : std::uint8_t {
    returns_old = 1, ///< To the return buffer.
    typed = 2,       ///< Converts to the surface's format.
    flushes_denormals = 4,
  };

  std::string_view name;
  std::uint8_t code;
  Update update;
  RatOp without_return;
  std::uint8_t traits;

  constexpr bool has(Trait trait) const { return (traits & trait) != 0; }
  constexpr bool returns() const { return has(returns_old); }
};

inline constexpr RatOpInfo rat_ops[] = {
#define TAIGA_RAT_OP(name, code, update, without_return, traits)                                   \
  {#name, code, Update::update, RatOp::without_return, [] {                                        \
     using enum RatOpInfo::Trait;                                                                  \
     return std::uint8_t(traits);                                                                  \
   }()},
#include "isa/rat_ops.def"
#undef TAIGA_RAT_OP
};
constexpr const RatOpInfo& info(RatOp op) { return rat_ops[static_cast<unsigned>(op)]; }

enum class CfOp : std::uint8_t {
#define TAIGA_CF_OP(name, ...) name,
#include "isa/cf_ops.def"
#undef TAIGA_CF_OP
};

/// Which words encode a control-flow opcode, and so which members of CfInstruction it uses.
enum class CfClass : std::uint8_t { flow, fetch, alu, memory, rat, pixel };

struct CfOpInfo {
  std::string_view name;
  CfClass kind;
  std::uint8_t code;
  bool has_target;  ///< ADDR names a control-flow word, rather than a count or nothing.
  bool is_combined; ///< An export whose address is w of its data register.

  constexpr bool is_export() const {
    return kind == CfClass::memory || kind == CfClass::rat || kind == CfClass::pixel;
  }
  /// Whether COND may be anything but "active". These are the branches and loops, and RETURN.
  constexpr bool takes_condition() const { return has_target || name == "RETURN"; }
};

inline constexpr CfOpInfo cf_ops[] = {
#define TAIGA_CF_OP(name, kind, code, ...) {#name, CfClass::kind, code, __VA_ARGS__},
#include "isa/cf_ops.def"
#undef TAIGA_CF_OP
};
constexpr const CfOpInfo& info(CfOp op) { return cf_ops[static_cast<unsigned>(op)]; }

enum class FetchOp : std::uint8_t {
#define TAIGA_FETCH_OP(name, ...) name,
#include "isa/fetch_ops.def"
#undef TAIGA_FETCH_OP
};

enum class FetchClass : std::uint8_t { vertex, texture, memory };

struct FetchOpInfo {
  std::string_view name;
  FetchClass kind;
  std::uint8_t code; ///< MEM_OP for the memory class.
  bool uses_sampler;
  bool gathers;
  bool sets_state; ///< For a later instruction of the clause; it writes no register.
  bool compares;   ///< Each texel with a reference, before the filter.
  bool reads_quad; ///< Its source register, in the other pixels of the 2 by 2 quad too.
};

inline constexpr FetchOpInfo fetch_ops[] = {
#define TAIGA_FETCH_OP(name, kind, ...) {#name, FetchClass::kind, __VA_ARGS__},
#include "isa/fetch_ops.def"
#undef TAIGA_FETCH_OP
};
constexpr const FetchOpInfo& info(FetchOp op) { return fetch_ops[static_cast<unsigned>(op)]; }

} // namespace taiga::isa
