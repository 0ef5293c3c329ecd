#pragma once

#include <cstdint>
#include <string_view>

namespace taiga::il {

/// Named as in IL, with an underscore after those that are C++ keywords.
enum class Opcode : std::uint16_t {
#define TAIGA_IL_OP(name, ...) name,
#include "il/opcodes.def"
#undef TAIGA_IL_OP
};

enum class Group : std::uint8_t {
  declaration,
  flow,
  lanewise, ///< Lane i of the result depends on lane i of each source.
  whole,    ///< Arithmetic that picks its own lanes from the sources.
  uav,
  srv,     ///< A read-only buffer.
  counter, ///< An append counter.
  lds,
  gds,
  texture,
  fence,
  shared, ///< Sets shared registers.
  pixel,  ///< Looks beyond the centre of its own pixel.
};

/// How sources are read, which decides what `_neg` means.
enum class SourceType : std::uint8_t { f32, i32, f64, i64 };

/// What a statement does to control flow or to memory.
enum class Action : std::uint8_t {
  none,
  begin_if,
  begin_loop,
  begin_switch,
  next_arm, ///< else, case and default.
  end_construct,
  break_,
  continue_,
  return_,
  call,
  discard,
  load,
  store,
  atomic_add,
  atomic_subtract,
  atomic_reverse_subtract,
  atomic_min,
  atomic_max,
  atomic_umin,
  atomic_umax,
  atomic_and,
  atomic_or,
  atomic_xor,
  atomic_increment,
  atomic_decrement,
  atomic_mask_or,
  atomic_exchange,
  atomic_compare,
};

struct OpcodeInfo {
  /// The families of suffixes that an opcode takes.
  enum Suffix : std::uint32_t {
    result = 1 << 0, ///< Scaling and _sat.
    ieee = 1 << 1,
    zeroop = 1 << 2,
    relop = 1 << 3,
    cmpval = 1 << 4,
    id = 1 << 5,
    resource = 1 << 6, ///< An id that is printed as _resource(n).
    cached = 1 << 7,
    arena = 1 << 8,
    size = 1 << 9,
    surface = 1 << 10, ///< _type and _fmtx to _fmtw.
    sampler = 1 << 11,
    texel_offset = 1 << 12,
    as_uint = 1 << 13,
    owner_lds = 1 << 14,
    fence = 1 << 15,
    interpolation = 1 << 16,   ///< The usages and modes of inputs and outputs.
    optional_zeroop = 1 << 17, ///< Without it the result is IEEE's, not the largest number.
    components = 1 << 18,      ///< _nrm3 or _nrm4.
    normalize = 1 << 19,
    matrix = 1 << 20,
    compselect = 1 << 21,
    of_uav = 1 << 22,
    indexable = 1 << 23, ///< _ext, with which further sources choose the resource and the sampler.
    origin = 1 << 24,    ///< _centered and _invert, of the position.
    fine = 1 << 25,
    defaults = 1 << 26, ///< _x to _w.
    noise_type = 1 << 27,
  };

  enum Trait : std::uint8_t {
    tests_zero = 1 << 0, ///< Acts where its condition is zero.
    is_signed = 1 << 1,  ///< Of a narrow load, or of 64-bit integers.
    byte = 1 << 2,
    half = 1 << 3,
    vector = 1 << 4,      ///< An LDS access of up to four dwords.
    takes_count = 1 << 5, ///< Source 1 is a 32-bit integer, whatever the source type.
    needs_fp64 = 1 << 6,
    takes_matrix = 1 << 7, ///< The last source is the first of several registers, one for each row.
  };

  std::string_view name;
  Group group;
  bool has_destination;
  std::uint8_t sources;
  std::uint8_t min_numbers;
  std::uint8_t max_numbers;
  SourceType source_type;
  std::uint32_t suffixes;
  Action action;
  std::uint8_t traits;

  constexpr bool has(Trait trait) const { return (traits & trait) != 0; }
  constexpr bool opens_construct() const {
    return action == Action::begin_if || action == Action::begin_loop ||
           action == Action::begin_switch;
  }
  constexpr bool takes(Suffix suffix) const { return (suffixes & suffix) != 0; }
};

inline constexpr OpcodeInfo opcodes[] = {
#define TAIGA_IL_OP(name, group, destination, sources, fewest, most, type, suffixes, action,       \
                    traits)                                                                        \
  {std::string_view(#name, sizeof(#name) - (std::string_view(#name).ends_with('_') ? 2 : 1)),      \
   Group::group,                                                                                   \
   destination,                                                                                    \
   sources,                                                                                        \
   fewest,                                                                                         \
   most,                                                                                           \
   SourceType::type,                                                                               \
   [] {                                                                                            \
     using enum OpcodeInfo::Suffix;                                                                \
     return std::uint32_t(suffixes);                                                               \
   }(),                                                                                            \
   Action::action,                                                                                 \
   [] {                                                                                            \
     using enum OpcodeInfo::Trait;                                                                 \
     return std::uint8_t(traits);                                                                  \
   }()},
#include "il/opcodes.def"
#undef TAIGA_IL_OP
};
constexpr const OpcodeInfo& info(Opcode opcode) { return opcodes[static_cast<unsigned>(opcode)]; }

} // namespace taiga::il
