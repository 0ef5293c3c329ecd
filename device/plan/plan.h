#pragma once

#include "device/launch.h"
#include "device/plan/ops.h"
#include "isa/code.h"

#include <algorithm>
#include <bit>
#include <map>
#include <vector>

// Machine code in the form that the engines run: a list of simple steps over rows, where a row
// is one dword for each lane of a wavefront. Bundles, forwarding, modifiers, queues, formats and
// samplers have all been resolved, so no engine knows of them.
namespace taiga::device {

inline constexpr unsigned max_lanes = 64;
inline constexpr unsigned row_bytes = max_lanes * 4;

[[gnu::always_inline]] inline void for_each_lane(std::uint64_t lanes, auto visit) {
  for (; lanes != 0; lanes &= lanes - 1)
    visit(unsigned(std::countr_zero(lanes)));
}

/// A row of the wavefront, or with `constant_row` added, one of Plan::constants.
using Row = std::uint32_t;
inline constexpr Row constant_row = 1 << 23;
constexpr bool is_constant(Row row) { return row >= constant_row; }

enum class StepKind : std::uint8_t {
  compute,    ///< out = op(in).
  load,       ///< out = the elements at the address.
  store,      ///< The elements at the address = in[2] and on.
  atomic,     ///< out = the dword at the address, which becomes op(it, in[2], in[3]).
  lane_value, ///< out = the LaneValue `operand`.
  wave_value, ///< out = the WaveValue `operand`.
  marker,     ///< A machine instruction starts here. Only faithful plans have these.
  // The rest is control, and is defined in control.h.
  barrier,
  push,
  narrow, ///< Lanes where in[0] is zero wait for the frame's next flip or pop.
  flip,
  pop,
  loop_start,
  loop_break,    ///< Of lanes where in[0] is zero.
  loop_continue, ///< The same.
  loop_end,
  end,
};

constexpr bool is_control(StepKind kind) { return kind >= StepKind::barrier; }
constexpr bool writes_memory(StepKind kind) {
  return kind == StepKind::store || kind == StepKind::atomic;
}
constexpr bool is_access(StepKind kind) {
  return kind == StepKind::load || kind == StepKind::store || kind == StepKind::atomic;
}

enum class LaneValue : std::uint8_t { local_x, local_y, local_z, lane, count };
enum class WaveValue : std::uint8_t {
  group_x,
  group_y,
  group_z,
  simd,
  hardware_group,
  wave_in_group,
  mask_low,
  mask_high,
};

enum class Rounding : std::uint8_t { nearest, up, down, zero };

/// The address is (in[0] << shift) + offset, modulo 2^32, and must be below the constant in[1].
/// Where it is not, a store does nothing, and a load gives zero: in the LDS and in a space that is
/// the whole of device memory, for the bytes outside.
struct Access {
  std::uint32_t offset = 0;
  std::uint16_t space = 0; ///< Index into Plan::spaces.
  std::uint8_t shift = 0;
  std::uint8_t element_bytes = 4;
  std::uint8_t elements = 1; ///< More than one only for dwords.
  /// Whether code may rely on seeing what other lanes of the wavefront stored in earlier steps.
  bool coherent = false;
  bool whole_memory = false; ///< As in the space's shape.

  unsigned bytes() const { return element_bytes * elements; }
};

struct Step {
  StepKind kind = StepKind::compute;
  Op op = Op::MOV;
  Rounding rounding = Rounding::nearest;
  bool masked = false; ///< Whether idle lanes must keep what `out` holds.
  std::uint8_t inputs = 0;
  std::uint8_t outputs = 0;
  std::uint16_t frame = 0; ///< The depth of the frame that control acts on; the bottom is 0.
  std::uint16_t loop = 0;  ///< The depth of the innermost loop's frame, or 0.
  std::array<Row, 6> in{};
  std::array<Row, 4> out{};
  Access access;
  /// Of control: the flip, pop, loop_end or end to go to when it leaves no lane active. Data steps
  /// therefore never run without one. Of loop_end: the first step of the loop's body.
  std::uint32_t target = 0;
  /// Of loop_end: how many machine instructions the body holds. Of loop_start, loop_break and
  /// loop_continue: the loop_end.
  std::uint32_t operand = 0;
  /// In a faithful plan, an index into Plan::instructions: a marker's own, or else that of the
  /// control-flow instruction that the step belongs to.
  std::uint32_t instruction = 0;
  isa::Provenance from;

  std::span<const Row> reads() const { return {in.data(), inputs}; }
  std::span<const Row> writes() const { return {out.data(), outputs}; }
};

/// Memory that steps can address.
struct Space {
  enum Kind : std::uint8_t {
    lds,
    lane_private, ///< Indexed scratch and registers, laid out as rows.
    shared_registers,
    gds,
    resource,
    rat,
    global_buffer,
    output
  };
  Kind kind = lds;
  std::uint8_t number = 0;

  auto operator<=>(const Space&) const = default;
};

/// What wavefronts of different groups synchronise through. No address reaches it, and no event
/// shows it.
inline constexpr Space sync_space{Space::gds, 1};

/// Its contents. A plan that uses it runs on one thread.
struct SyncState {
  struct Resource {
    std::uint32_t value, arrivals, barriers_opened, unused;
  };
  std::uint32_t operations; ///< How many have begun, which tells waiting from being stuck.
  std::uint32_t ordered_turn, ordered_count;
  std::uint32_t broadcast[2];
  Resource resources[isa::WaveSync::resource_count];
};

/// The descriptor that the launch has for a space; unbound for those that have none.
const Surface& surface_of(const Launch& launch, Space space);

/// The indices in Plan::spaces of the two that differ between wavefronts.
inline constexpr std::uint16_t lds_space = 0, private_space = 1;

/// A value that is the same for a whole launch.
struct Constant {
  enum Kind : std::uint8_t {
    literal,    ///< `value`.
    kcache,     ///< Dword `value` of constant buffer `owner`.
    limit,      ///< The first address in space `owner` at which `value` bytes do not fit.
    extent,     ///< Of space `owner` in dimension `value`.
    pitch,      ///< The same, for dimensions 1 and 2.
    group_size, ///< In dimension `value`.
    waves_in_group,
    domain_origin, ///< In dimension `value`.
  };
  Kind kind = literal;
  std::uint16_t owner = 0;
  std::uint32_t value = 0;

  auto operator<=>(const Constant&) const = default;
};

/// The part of a surface's descriptor that a plan is made for.
struct SurfaceShape {
  SurfaceKind kind = SurfaceKind::unbound;
  std::uint32_t stride = 1;
  isa::Format format;
  isa::Swizzle swizzle = isa::identity_swizzle;
  bool uncached = false;
  bool tiled = false;
  bool whole_memory = false; ///< Addresses are the device's own, as OpenCL's pointers are.

  bool operator==(const SurfaceShape&) const = default;
};

/// How local ids lie in the lanes.
struct GroupShape {
  std::array<std::uint32_t, 3> id_bits{}; ///< Those that each id can have set.
  /// In every aligned run of this many lanes, x rises by one while y and z stay the same.
  std::uint32_t run = max_lanes;

  bool operator==(const GroupShape&) const = default;
};

enum class Lowering : std::uint8_t {
  optimized, ///< Leaves out whatever no result depends on.
  faithful,  ///< Keeps every instruction and register, and says where each is.
};

/// A control-flow instruction, or one bundle or fetch of its clause.
struct Instruction : isa::Provenance {
  const isa::CfInstruction* cf = nullptr;
  const isa::Bundle* bundle = nullptr;
  const isa::FetchInstruction* fetch = nullptr;
  std::uint32_t scope = 0; ///< Index into Plan::scopes of the stack's top before it runs.

  bool is_control_flow() const { return bundle == nullptr && fetch == nullptr; }
};

/// The part of the code in which one entry is on the stack. The first stands for the empty stack.
struct Scope {
  std::uint32_t outer = 0;
  std::uint16_t depth = 0;
  bool is_loop = false;
};

/// Where a channel of a register or scratch element is kept.
struct Home {
  bool is_private = false; ///< In private memory, because an index can reach it.
  Row row = 0;
};

struct Plan {
  Lowering lowering = Lowering::optimized;
  std::vector<Step> steps;
  std::vector<Constant> constants;
  std::vector<Space> spaces;
  std::uint32_t lanes = max_lanes;
  std::uint32_t rows = 0;
  std::uint32_t frames = 1;
  std::uint32_t private_bytes = 0;
  /// Whether the host flushes denormals. That covers both precisions, so a plan that keeps any
  /// has steps to flush the others.
  bool host_flushes = true;
  bool has_loops = false;
  bool uses_lds = false;
  /// Whether pixels read their neighbours, which must then run even if they are outside the domain.
  bool reads_quads = false;
  bool waits_for_any_group = false; ///< Even a later one, so all groups must be running at once.

  // What a launch must have in common with the one that the plan was made for.
  GroupShape group;
  std::vector<SurfaceShape> shapes; ///< For each space.
  std::vector<std::pair<std::uint8_t, Sampler>> samplers;

  // Of a faithful plan, which points into the code that it was made from.
  std::vector<Instruction> instructions;
  std::vector<Scope> scopes{Scope{}};
  /// By 4 * number + channel, where scratch elements are numbered on after the registers.
  std::map<unsigned, Home> homes;

  std::optional<std::uint32_t> literal(Row row) const {
    if (!is_constant(row) || constants[row - constant_row].kind != Constant::literal) return {};
    return constants[row - constant_row].value;
  }
  bool uses(Space space) const { return std::ranges::count(spaces, space) != 0; }
};

} // namespace taiga::device
