#include "device/plan/lower_parts.h"
#include "isa/abi.h"

// What only pixels have: the parameters of their primitive, and the neighbours in their quad.
namespace taiga::device {
namespace {

/// A pixel wavefront's lanes go through a tile in rows of eight.
constexpr unsigned lane_to_the_right = 1, lane_below = 8;

Row grid_constant(PlanBuilder& b, unsigned element, unsigned channel) {
  return b.constant({Constant::kcache, isa::abi::grid_buffer, 4 * element + channel});
}

/// The change in one of the source's channels, from a lane to the one that is `step` further on.
/// A coarse one is that of the quad's first row or column, and a fine one that of the pixel's own.
Row slope(PlanBuilder& b, const isa::FetchInstruction& in, unsigned channel, unsigned step,
          bool is_fine) {
  const isa::Select select = in.source_swizzle[channel];
  if (select > isa::Select::w) return b.literal(0);
  const unsigned keep = ~(is_fine ? step : lane_to_the_right | lane_below);
  const Row from = b.read_neighbour(in.source_gpr, unsigned(select), keep, 0);
  const Row to = b.read_neighbour(in.source_gpr, unsigned(select), keep, step);
  return b.compute(Op::SUBTRACT, {to, from});
}

/// The square of how many texels lie between one pixel and the next.
Row squared_texels(PlanBuilder& b, std::uint16_t space, const isa::FetchInstruction& in,
                   unsigned step) {
  Row sum = b.literal(0);
  for (unsigned axis = 0; axis < filtered_axes_of(b.plan.shapes[space].kind); ++axis) {
    Row texels = slope(b, in, axis, step, false);
    if (in.normalized[axis]) {
      const Row extent = b.compute(Op::INT_TO_FLT, {b.constant({Constant::extent, space, axis})});
      texels = b.compute(Op::MUL_IEEE, {texels, extent});
    }
    sum = b.compute(Op::MULADD_IEEE, {texels, texels, sum});
  }
  return sum;
}

} // namespace

Row parameter_part(PlanBuilder& b, const isa::AluSource& parameter, unsigned channel,
                   unsigned part) {
  using namespace isa::abi;
  // Without planes from the launch, a parameter is (i, j, 0, 1).
  const Row usual = b.float_literal(channel == (part + 3) % 4 ? 1 : 0);
  const unsigned number = parameter.sel - isa::sel::first_parameter;
  if (number >= plane_count) return usual;
  const Row given = grid_constant(b, first_plane_element + 3 * number + part, channel);
  return b.compute(Op::CNDE_INT, {grid_constant(b, has_planes_element, 0), usual, given});
}

Row interpolate(PlanBuilder& b, const isa::AluSource& parameter, unsigned channel, Row i, Row j) {
  const auto part = [&](unsigned which) { return parameter_part(b, parameter, channel, which); };
  const Row along_i = b.compute(Op::FMA, {part(1), i, part(0)});
  return b.compute(Op::FMA, {part(2), j, along_i});
}

Quad differentiate(PlanBuilder& b, std::uint16_t space, const isa::FetchInstruction& in) {
  if (!b.kernel.pixel_mode) b.refuse("only a pixel kernel has gradients");
  if (in.source_relative) b.refuse("the gradient of an indexed register is not supported");
  Quad result;
  result.fill(b.literal(0));
  if (in.op == isa::FetchOp::GET_COMP_TEX_LOD) {
    const Row across = squared_texels(b, space, in, lane_to_the_right);
    const Row longest = b.compute(Op::MAX_DX10, {across, squared_texels(b, space, in, lane_below)});
    // In y it is clamped to the only level.
    result[0] = b.compute(Op::MUL_IEEE, {b.compute(Op::LOG_IEEE, {longest}), b.float_literal(0.5)});
    return result;
  }
  const unsigned step = in.op == isa::FetchOp::GET_GRADIENTS_H ? lane_to_the_right : lane_below;
  for (unsigned channel = 0; channel < 4; ++channel)
    result[channel] = slope(b, in, channel, step, in.gathered_channel == 1);
  return result;
}

void mark_helpers(PlanBuilder& b) {
  Row is_outside = b.literal(0);
  for (unsigned axis = 0; axis < 2; ++axis) {
    const Row origin = b.constant({Constant::domain_origin, 0, axis});
    const Row offset = b.compute(Op::SUB_INT, {pixel_position(b, axis), origin});
    const Row size = grid_constant(b, isa::abi::domain_element, 2 + axis);
    is_outside = b.compute(Op::OR_INT, {is_outside, b.compute(Op::SETGE_UINT, {offset, size})});
  }
  b.assign(b.is_helper.emplace(b.new_row(true)), is_outside);
  b.assign(*b.killed, is_outside);
}

} // namespace taiga::device
