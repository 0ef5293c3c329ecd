#include "backend/registers.h"

#include "isa/abi.h"

namespace taiga::backend {
namespace {

using enum AluOp;
using il::RegisterKind;

bool has(unsigned lanes, unsigned lane) { return (lanes >> lane & 1) != 0; }

/// A boolean has one number for all its lanes.
Operand literal_lane(const il::Instruction& declaration, unsigned lane) {
  return constant(declaration.numbers[lane % declaration.numbers.size()]);
}

} // namespace

unsigned result_lanes(const il::Instruction& instruction) {
  unsigned lanes = 0;
  for (unsigned lane = 0; lane < 4; ++lane)
    if (instruction.destination->mask[lane] == il::Write::result) lanes |= 1U << lane;
  return lanes;
}

Registers::Registers(Builder& builder, const il::Program& program, const Declarations& declarations,
                     const isa::Chip& chip)
    : builder_(builder), declarations_(declarations), chip_(chip) {
  const auto entry = builder_.append({.kind = Kind::input}, 8);
  if (program.mode == il::Mode::compute) {
    compute_ids(program, entry);
  } else {
    position_ = {entry[0], entry[1], constant(0), float_constant(1)};
    compute_pixel_ids();
  }
  for (const il::Instruction* declaration : declarations.defaults) {
    il::Instruction write_defaults = *declaration;
    write_defaults.destination->mask = declaration->controls.defaults;
    write(write_defaults, {});
  }
  const Operand wavefront =
      builder_.alu(MULADD_UINT24, Operand::special(isa::sel::engine_id), constant(256),
                   Operand::special(isa::sel::hardware_wave_id));
  builder_.function().return_slot =
      builder_.alu(MULADD_UINT24, wavefront, constant(chip.wavefront_size), lane_id());
}

void Registers::compute_pixel_ids() {
  const Operand x = builder_.alu(FLT_TO_UINT, position_[0]);
  const Operand y = builder_.alu(FLT_TO_UINT, position_[1]);
  // A pixel wavefront covers one 8 by 8 tile.
  const Operand column_in_tile = builder_.alu(AND_INT, x, constant(7));
  ids_[RegisterKind::flat_id_in_group].fill(builder_.alu(
      MULADD_UINT24, builder_.alu(AND_INT, y, constant(7)), constant(8), column_in_tile));

  const auto domain = [](unsigned lane) {
    return Operand::kcache(isa::abi::grid_buffer, isa::abi::domain_element, lane);
  };
  const Operand column = builder_.alu(SUB_INT, x, domain(0));
  const Operand row = builder_.alu(SUB_INT, y, domain(1));
  ids_[RegisterKind::object_index].fill(builder_.alu(MULADD_UINT24, row, domain(2), column));
}

void Registers::compute_ids(const il::Program& program, const std::vector<Operand>& entry) {
  Lanes local{}, group{}, absolute{}, size{}, count{};
  // An OpenCL kernel has the grid in cb0 as well, which spares its clauses a kcache set.
  const bool in_cb0 = program.metadata.has_value();
  const auto grid = [&](unsigned in_opencl, unsigned in_grid_buffer, unsigned axis) {
    return in_cb0 ? Operand::kcache(0, in_opencl, axis)
                  : Operand::kcache(isa::abi::grid_buffer, in_grid_buffer, axis);
  };
  for (unsigned axis = 0; axis < 3; ++axis) {
    const auto& fixed = declarations_.fixed_group_size;
    size[axis] = fixed ? constant((*fixed)[axis])
                       : grid(il::cb0::group_size, isa::abi::group_size_element, axis);
    count[axis] = grid(il::cb0::group_count, isa::abi::group_count_element, axis);
    local[axis] = size[axis].is(1) ? constant(0) : entry[axis];
    group[axis] = entry[4 + axis];
    absolute[axis] =
        builder_.alu(ADD_INT, builder_.alu(MULLO_INT, group[axis], size[axis]), local[axis]);
  }
  local[3] = group[3] = absolute[3] = constant(0);
  ids_[RegisterKind::id_in_group] = local;
  ids_[RegisterKind::group_id] = group;
  ids_[RegisterKind::absolute_id] = absolute;

  const auto flatten = [&](AluOp multiply, const Lanes& position, const Lanes& extent) {
    Operand flat = position[2];
    for (const unsigned axis : {1, 0})
      flat = builder_.alu(ADD_INT, builder_.alu(multiply, flat, extent[axis]), position[axis]);
    return flat;
  };
  const Operand flat_local = flatten(MUL_UINT24, local, size);
  const Operand flat_group = flatten(MULLO_INT, group, count);
  const Operand threads =
      builder_.alu(MUL_UINT24, builder_.alu(MUL_UINT24, size[0], size[1]), size[2]);
  ids_[RegisterKind::flat_id_in_group].fill(flat_local);
  ids_[RegisterKind::flat_group_id].fill(flat_group);
  ids_[RegisterKind::flat_absolute_id].fill(
      builder_.alu(ADD_INT, builder_.alu(MULLO_INT, flat_group, threads), flat_local));
}

Operand Registers::lane_id() {
  return builder_.alu(AND_INT, flat_id_in_group(), constant(chip_.wavefront_size - 1));
}

Builder::Variable Registers::variable(const il::Register& reg, unsigned lane) {
  const std::uint64_t key = std::uint64_t{reg.number} << 32 | reg.offset << 8 |
                            static_cast<unsigned>(reg.kind) << 2 | lane;
  const auto [entry, added] = variables_.try_emplace(key);
  if (added) entry->second = builder_.new_variable();
  return entry->second;
}

std::optional<Access> Registers::memory_of(const il::Register& reg) const {
  if (reg.kind == RegisterKind::global) return Access{.space = Space::global};
  if (reg.kind == RegisterKind::constant_buffer)
    return Access{.space = Space::constant, .read_only = true, .id = reg.number};
  const auto array = declarations_.scratch_arrays.find(reg.number);
  if (reg.kind != RegisterKind::indexed_temp || array == declarations_.scratch_arrays.end())
    return std::nullopt;
  return Access{.space = Space::scratch, .id = array->second};
}

Operand Registers::index(const il::Register& reg) {
  if (!reg.index) return constant(reg.offset);
  const auto [kind, number, lane] = *reg.index;
  return builder_.alu(ADD_INT, read_register({kind, number}, 1U << lane)[lane],
                      constant(reg.offset));
}

/// The values live in the code, so an index in a register picks one by selections, a bit at a time.
Operand Registers::choose_immediate(Operand index, unsigned lane, std::uint32_t first,
                                    std::uint32_t count) {
  const auto values = declarations_.immediates;
  const std::uint64_t dword = std::uint64_t{4} * first + lane;
  if (dword >= values.size()) return constant(0);
  if (count == 1) return constant(values[dword]);
  const std::uint32_t half = count / 2;
  const Operand lower = choose_immediate(index, lane, first, half);
  const Operand upper = choose_immediate(index, lane, first + half, half);
  if (lower == upper) return lower;
  return builder_.select(builder_.alu(AND_INT, index, constant(half)), upper, lower);
}

Operand Registers::immediate(Operand index, unsigned lane) {
  if (index.is_constant()) return choose_immediate(index, lane, index.bits, 1);
  const auto count =
      static_cast<std::uint32_t>(std::bit_ceil((declarations_.immediates.size() + 3) / 4));
  const Operand value = choose_immediate(index, lane, 0, count);
  return builder_.select(builder_.alu(SETGT_UINT, constant(count), index), value, constant(0));
}

/// An input is the position, unless it is interpolated and the launch gives it a plane.
Operand Registers::input(const il::Register& reg, unsigned lane) {
  using namespace isa::abi;
  Operand value = position_[lane];
  const auto declared = declarations_.inputs.find({reg.kind, reg.number});
  if (declared == declarations_.inputs.end()) return value;
  const il::Controls& controls = declared->second->controls;
  if (reg.kind == RegisterKind::window_position || controls.has(il::Controls::is_position)) {
    if (lane < 2 && controls.has(il::Controls::centered))
      value = builder_.alu(ADD, value, float_constant(-0.5));
    return lane == 1 && controls.has(il::Controls::invert) ? builder_.plain(-value) : value;
  }
  if (reg.number >= plane_count) return value;
  const auto plane = [&](unsigned element) {
    return Operand::kcache(grid_buffer, first_plane_element + 3 * reg.number + element, lane);
  };
  const Operand along_x = builder_.alu(MULADD_IEEE, position_[0], plane(1), plane(0));
  return builder_.select(Operand::kcache(grid_buffer, has_planes_element, 0),
                         builder_.alu(MULADD_IEEE, position_[1], plane(2), along_x), value);
}

Lanes Registers::read_beside(const il::Source& source, Operand right, Operand down) {
  const Lanes centre = position_;
  position_[0] = builder_.alu(ADD, centre[0], right);
  position_[1] = builder_.alu(ADD, centre[1], down);
  const Lanes lanes = read(source, il::SourceType::f32);
  position_ = centre;
  return lanes;
}

Lanes Registers::read_register(const il::Register& reg, unsigned wanted) {
  if (const auto id = ids_.find(reg.kind); id != ids_.end()) return id->second;
  const auto memory = memory_of(reg);
  if (memory && (reg.index || memory->space != Space::constant)) {
    const auto loaded =
        builder_.append({.kind = Kind::load, .operands = {index(reg)}, .access = *memory}, 4);
    return {loaded[0], loaded[1], loaded[2], loaded[3]};
  }
  Lanes lanes;
  for (unsigned lane = 0; lane < 4; ++lane) {
    if (!has(wanted, lane)) continue;
    if (is_literal(reg.kind))
      lanes[lane] = literal_lane(*declarations_.literals.at({reg.kind, reg.number}), lane);
    else if (reg.kind == RegisterKind::constant_buffer)
      lanes[lane] = Operand::kcache(reg.number, reg.offset, lane);
    else if (reg.kind == RegisterKind::immediate_buffer)
      lanes[lane] = immediate(index(reg), lane);
    else if (reg.kind == RegisterKind::input || reg.kind == RegisterKind::window_position)
      lanes[lane] = input(reg, lane);
    else if (reg.kind == RegisterKind::timer)
      lanes[lane] = lane > 1 ? constant(0)
                             : builder_.alu(MOV, Operand::special(lane == 0 ? isa::sel::time_low
                                                                            : isa::sel::time_high));
    else if (reg.kind == RegisterKind::shared)
      lanes[lane] = builder_.append(
          {.kind = Kind::shared, .operands = {Operand::special(reg.number, lane)}}, 1)[0];
    else
      lanes[lane] = builder_.read(variable(reg, lane));
  }
  return lanes;
}

Operand Registers::modify_float(Operand value, const il::Source& source) {
  if (source.invert) value = builder_.alu(ADD, float_constant(1), -value);
  if (source.bias) value = builder_.alu(ADD, value, float_constant(-0.5));
  if (source.times2) value = builder_.alu(ADD, value, value);
  if (!source.sign) return value;
  const Operand positive = builder_.alu(SETGT, value, constant(0));
  return builder_.alu(ADD, positive, -builder_.alu(SETGT, constant(0), value));
}

Lanes Registers::read(const il::Source& source, il::SourceType type, unsigned wanted) {
  if (source.divide_by_lane != 0) wanted |= 1U << source.divide_by_lane;
  unsigned selected = 0;
  for (unsigned lane = 0; lane < 4; ++lane)
    if (has(wanted, lane)) selected |= 1U << static_cast<unsigned>(source.swizzle[lane]);
  const Lanes stored = read_register(source.reg, selected);

  Lanes lanes;
  for (unsigned lane = 0; lane < 4; ++lane) {
    if (!has(wanted, lane)) continue;
    const il::Selector selector = source.swizzle[lane];
    lanes[lane] = modify_float(selector < il::Selector::zero
                                   ? stored[static_cast<unsigned>(selector)]
                                   : float_constant(selector == il::Selector::one ? 1 : 0),
                               source);
  }
  for (unsigned lane = 0; lane < 4; ++lane) {
    if (!has(wanted, lane)) continue;
    Operand& value = lanes[lane];
    if (lane < source.divide_by_lane)
      value = builder_.alu(MUL_IEEE, value, builder_.alu(RECIP_IEEE, lanes[source.divide_by_lane]));
    if (source.absolute)
      value = type == il::SourceType::f32 ? value.magnitude()
                                          : builder_.alu(AND_INT, value, constant(~sign_bit));
    if (has(source.negate, lane))
      value = type == il::SourceType::f32 ? -value : builder_.alu(SUB_INT, constant(0), value);
  }
  return lanes;
}

Pair Registers::read_pair(const il::Source& source, il::SourceType type) {
  il::Source bare = source;
  bare.negate = 0;
  bare.absolute = false;
  const Lanes lanes = read(bare, il::SourceType::i32, 3);
  Pair pair{lanes[0], lanes[1]};
  if (source.absolute) pair.high = builder_.alu(AND_INT, pair.high, constant(~sign_bit));
  if (!has(source.negate, 1)) return pair;
  if (type == il::SourceType::i64) return subtract64(builder_, Pair::of_double(0), pair);
  return {pair.low, builder_.alu(XOR_INT, pair.high, constant(sign_bit))};
}

Operand Registers::scale_and_clamp(Operand value, const il::Controls& controls) {
  if (controls.scale != 0)
    value = builder_.alu(MUL_IEEE, value, constant((127 + controls.scale) << 23));
  if (!controls.has(il::Controls::saturate)) return builder_.plain(value);
  return builder_.append({.clamp = true, .operands = {value}}, 1)[0];
}

void Registers::write(const il::Instruction& instruction, const Lanes& results) {
  const auto& [reg, mask] = *instruction.destination;

  Lanes values;
  for (unsigned lane = 0; lane < 4; ++lane) {
    if (mask[lane] == il::Write::result && results[lane].present())
      values[lane] = scale_and_clamp(results[lane], instruction.controls);
    if (mask[lane] >= il::Write::zero)
      values[lane] = float_constant(mask[lane] == il::Write::one ? 1 : 0);
  }
  if (const auto memory = memory_of(reg)) {
    builder_.append({.kind = Kind::store,
                     .operands = {index(reg), values[0], values[1], values[2], values[3]},
                     .access = *memory});
    return;
  }
  for (unsigned lane = 0; lane < 4; ++lane) {
    if (!values[lane].present()) continue;
    if (reg.kind == RegisterKind::shared)
      builder_.append({.kind = Kind::shared,
                       .operands = {values[lane]},
                       .access = {.id = 4 * reg.number + lane}});
    else
      builder_.write(variable(reg, lane), values[lane]);
    if (reg.kind == RegisterKind::output) written_outputs_[reg.number] |= 1U << lane;
  }
}

void Registers::export_outputs() {
  for (const auto [number, lanes] : written_outputs_) {
    const Lanes values = read_register({RegisterKind::output, number}, lanes);
    const bool last = number == written_outputs_.rbegin()->first;
    builder_.append({.kind = Kind::output,
                     .operands = {{}, {}, {}, {}, values[0], values[1], values[2], values[3]},
                     .access = {.space = Space::uav},
                     .output_op = last ? isa::CfOp::EXPORT_DONE : isa::CfOp::EXPORT,
                     .output = {.array_base = static_cast<std::uint16_t>(number)}});
  }
}

} // namespace taiga::backend
