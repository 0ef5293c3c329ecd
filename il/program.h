#pragma once

#include "il/metadata.h"
#include "il/opcodes.h"

// AMD IL as data: what the parser yields and the printer takes. Macros are already expanded.
namespace taiga::il {

enum class RegisterKind : std::uint8_t {
  temp,             ///< r#
  literal,          ///< l#
  constant_buffer,  ///< cb#[i]
  indexed_temp,     ///< x#[i]
  global,           ///< g[i]
  shared,           ///< sr#
  output,           ///< o#
  input,            ///< v#
  window_position,  ///< vWinCoord0
  memory,           ///< mem, which only carries a store's mask
  macro_input,      ///< in#
  macro_output,     ///< out#
  immediate_buffer, ///< icb[i]
  timer,            ///< Tmr
  bool_constant,    ///< b#, from defb
  int_constant,     ///< i#, from def
  float_constant,   ///< c#, from def
  object_index,     ///< vObjIndex
  id_in_group,      ///< vTidInGrp
  flat_id_in_group, ///< vTidInGrpFlat, vTid
  group_id,         ///< vThreadGrpId
  flat_group_id,    ///< vThreadGrpIdFlat, vTGroupid
  absolute_id,      ///< vAbsTid
  flat_absolute_id, ///< vAbsTidFlat, vaTid
};

/// Whether a declaration gives the register its value.
constexpr bool is_literal(RegisterKind kind) {
  return kind == RegisterKind::literal || kind == RegisterKind::bool_constant ||
         kind == RegisterKind::int_constant || kind == RegisterKind::float_constant;
}

/// The `r1.y` of `x0[r1.y + 2]`.
struct IndexRegister {
  RegisterKind kind = RegisterKind::temp;
  std::uint32_t number = 0;
  std::uint8_t lane = 0;

  bool operator==(const IndexRegister&) const = default;
};

struct Register {
  RegisterKind kind = RegisterKind::temp;
  std::uint32_t number = 0;
  std::optional<IndexRegister> index;
  std::uint32_t offset = 0; ///< The constant part of the index.

  bool operator==(const Register&) const = default;
};

/// A row of the matrix that starts at a register: a later element of an array, or a later register.
inline Register row_of(Register first, unsigned row) {
  const bool is_array =
      first.kind == RegisterKind::constant_buffer || first.kind == RegisterKind::immediate_buffer ||
      first.kind == RegisterKind::indexed_temp || first.kind == RegisterKind::global;
  (is_array ? first.offset : first.number) += row;
  return first;
}

enum class Selector : std::uint8_t { x, y, z, w, zero, one };

struct Source {
  Register reg;
  std::array<Selector, 4> swizzle{Selector::x, Selector::y, Selector::z, Selector::w};
  std::uint8_t negate = 0; ///< A bit for each lane, after swizzling.
  bool absolute = false;
  bool invert = false;
  bool bias = false;
  bool times2 = false;
  bool sign = false;
  std::uint8_t divide_by_lane = 0; ///< _divcomp; 0 for none.

  bool operator==(const Source&) const = default;
};

enum class Write : std::uint8_t { keep, result, zero, one };

struct Destination {
  Register reg;
  std::array<Write, 4> mask{Write::result, Write::result, Write::result, Write::result};

  bool operator==(const Destination&) const = default;
};

enum class Relation : std::uint8_t { eq, ne, gt, ge, lt, le };
enum class ZeroOp : std::uint8_t { fltmax, zero, infinity, inf_else_max };
enum class AccessSize : std::uint8_t { dword, byte, half };
enum class TextureType : std::uint8_t { d1, d2, d3, d1_array, d2_array, buffer };
enum class ElementFormat : std::uint8_t { unknown, float32, sint, uint, unorm, snorm, srgb, mixed };
/// Columns by rows.
enum class MatrixShape : std::uint8_t { m4x4, m4x3, m3x4, m3x3, m3x2 };
enum class Coordinates : std::uint8_t { as_declared, normalized, unnormalized };
enum class Filter : std::uint8_t { of_sampler, point, linear };

/// The suffixes of an opcode word.
struct Controls {
  enum Flag : std::uint32_t {
    ieee = 1 << 0,
    saturate = 1 << 1,
    precise = 1 << 2,
    cached = 1 << 3,
    arena = 1 << 4,
    unnormalized = 1 << 5, ///< The `unnorm` of a resource's type.
    as_uint = 1 << 6,
    neighbor_exchange = 1 << 7,
    absolute_sharing = 1 << 8, ///< _sharingMode(abs), or the operand _wavefrontAbs.
    fence_threads = 1 << 9,
    fence_lds = 1 << 10,
    fence_memory = 1 << 11,
    fence_shared = 1 << 12,
    fence_gds = 1 << 13,
    fence_read_only = 1 << 14,
    fence_write_only = 1 << 15,
    has_zero_op = 1 << 16, ///< Of an opcode for which it is optional.
    four_components = 1 << 17,
    normalize = 1 << 18,
    of_uav = 1 << 19,
    indexed = 1 << 20,
    is_position = 1 << 21, ///< Of an input, which is otherwise interpolated.
    centered = 1 << 22,
    invert = 1 << 23,
    fine = 1 << 24,
  };

  std::uint32_t flags = 0;
  std::uint32_t id = 0; ///< _id(n) or _resource(n).
  std::uint32_t sampler = 0;
  std::uint32_t lds_offset = 0;
  std::int8_t scale = 0; ///< _x2 is 1, _d8 is -3.
  Relation relation = Relation::eq;
  std::int8_t compare_halves = 0; ///< _cmpval(-0.5) is -1.
  ZeroOp zero_op = ZeroOp::fltmax;
  AccessSize size = AccessSize::dword;
  TextureType type = TextureType::d2;
  std::array<ElementFormat, 4> formats{};
  Coordinates coordinates = Coordinates::as_declared;
  std::array<std::int8_t, 3> half_texel_offset{};
  std::uint8_t gathered_channel = 0; ///< _compselect.
  MatrixShape matrix = MatrixShape::m4x4;
  Filter filter = Filter::of_sampler; ///< _mag.
  std::array<Write, 4> defaults{};    ///< Of dcldef: keep, zero or one.
  std::uint8_t noise_axes = 1;

  bool has(Flag flag) const { return (flags & flag) != 0; }
  bool operator==(const Controls&) const = default;
};

/// A place in OpenCL C, carried in IL text by `;line:FILE:LINE:COLUMN` comments. Line 0 is none.
struct SourceLocation {
  std::uint32_t file = 0; ///< Index into Program::files.
  std::uint32_t line = 0;
  std::uint32_t column = 0;

  bool operator==(const SourceLocation&) const = default;
};

/// A statement. Declarations are statements too: the register that one declares is its
/// destination, so `dcl_cb cb1[4]` has 4 as that register's offset.
struct Instruction {
  Opcode opcode = Opcode::nop;
  Controls controls;
  std::optional<Destination> destination;
  std::vector<Source> sources;
  std::vector<std::uint32_t> numbers; ///< Plain numbers, which follow the other operands.
  SourceLocation location;
  std::uint32_t line = 0; ///< In the IL text; set by the parser, and no part of equality.
  std::uint32_t column = 0;

  bool operator==(const Instruction& other) const {
    return opcode == other.opcode && controls == other.controls &&
           destination == other.destination && sources == other.sources &&
           numbers == other.numbers && location == other.location;
  }
};

/// With _ext, the opcode's own sources are followed by what is added to the number of the resource
/// and then, if it has one, of the sampler. bufinfo gains an unused source before them.
constexpr unsigned source_count(Opcode opcode, const Controls& controls) {
  const OpcodeInfo& row = info(opcode);
  if ((controls.flags & Controls::indexed) == 0) return row.sources;
  return row.sources + (row.takes(OpcodeInfo::sampler) || opcode == Opcode::bufinfo ? 2 : 1);
}

/// How many registers the matrix of an opcode that takes one has.
constexpr unsigned matrix_rows(MatrixShape shape) {
  constexpr unsigned rows[] = {4, 3, 4, 3, 2};
  return rows[static_cast<unsigned>(shape)];
}

enum class Mode : std::uint8_t { compute, pixel };

/// One kernel: everything between a version word and `end`, which are not among its statements.
struct Program {
  Mode mode = Mode::compute;
  std::vector<Instruction> instructions;
  std::optional<Metadata> metadata;
  std::vector<std::string> files;

  bool operator==(const Program&) const = default;
};

} // namespace taiga::il
