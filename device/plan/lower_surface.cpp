#include "device/plan/lower_parts.h"

#include <algorithm>

// Formats and samplers. The formulas are those of OpenCL 1.1, sections 8.2 and 8.3.
namespace taiga::device {
namespace {

using isa::NumberFormat;
using isa::Select;

bool yields_floats(const isa::Format& format) {
  return layout(format.data).is_float || format.number != NumberFormat::integer;
}

/// The largest integer that an element holds.
std::uint32_t largest_of(const isa::Format& format, unsigned element) {
  const std::uint32_t all_ones = UINT32_MAX >> (32 - layout(format.data).bits(element));
  return format.is_signed ? std::max(all_ones >> 1, 1U) : all_ones;
}

/// From an element's bits, already sign-extended, to what a register gets.
Row decoded(PlanBuilder& b, Row bits, const isa::Format& format, unsigned element) {
  const isa::FormatLayout shape = layout(format.data);
  if (shape.is_float)
    return shape.element_bytes == 2 ? b.compute(Op::FLT16_TO_FLT32, {bits}) : bits;
  if (format.number == NumberFormat::integer) return bits;
  const bool fits_int = format.is_signed || shape.element_bytes < 4;
  Row value = b.compute(fits_int ? Op::INT_TO_FLT : Op::UINT_TO_FLT, {bits});
  if (format.number != NumberFormat::normalized) return value;
  value = b.compute(Op::DIVIDE, {value, b.float_literal(float(largest_of(format, element)))});
  return format.is_signed ? b.compute(Op::MAX, {value, b.float_literal(-1)}) : value;
}

Row encoded(PlanBuilder& b, Row value, const SurfaceShape& surface, unsigned element) {
  const isa::Format& format = surface.format;
  const isa::FormatLayout shape = layout(format.data);
  if (shape.is_float)
    return shape.element_bytes == 2 ? b.compute(Op::FLT32_TO_FLT16, {value}) : value;
  const std::uint32_t largest = largest_of(format, element);
  if (format.number == NumberFormat::normalized)
    value = b.compute(Op::MUL_IEEE, {value, b.float_literal(float(largest))});
  if (format.number != NumberFormat::integer)
    value = b.compute(format.is_signed ? Op::TRUNCATE_TO_INT : Op::FLT_TO_UINT,
                      {b.compute(Op::RNDNE, {value})});
  else if (surface.kind == SurfaceKind::buffer)
    return value; // The arena's byte and short stores keep the low bits.
  if (shape.element_bytes == 4) return value;
  if (!format.is_signed) return b.compute(Op::MIN_UINT, {value, b.literal(largest)});
  return b.compute(Op::MAX_INT,
                   {b.compute(Op::MIN_INT, {value, b.literal(largest)}), b.literal(~largest)});
}

/// The coordinates that a surface takes, the layer included.
unsigned axes_of(SurfaceKind kind) {
  if (kind == SurfaceKind::texture_3d || kind == SurfaceKind::texture_2d_array) return 3;
  return kind == SurfaceKind::texture_2d || kind == SurfaceKind::texture_1d_array ? 2 : 1;
}

/// tiled_index, as the first row of the texel's tile and the elements from the start of that row.
Quad tiled_position(PlanBuilder& b, Quad position) {
  const auto moved = [&](Row bits, std::uint32_t mask, unsigned shift) {
    return b.compute(Op::LSHL_INT,
                     {b.compute(Op::AND_INT, {bits, b.literal(mask)}), b.literal(shift)});
  };
  Row along = moved(position[0], ~7U, 3);
  for (unsigned bit = 0; bit < 3; ++bit)
    for (unsigned axis = 0; axis < 2; ++axis)
      along = b.compute(Op::ADD_INT, {along, moved(position[axis], 1U << bit, bit + axis)});
  return {along, b.compute(Op::AND_INT, {position[1], b.literal(~7U)}), position[2], position[3]};
}

class Sampling {
public:
  Sampling(PlanBuilder& b, std::uint16_t space, const isa::FetchInstruction& in)
      : b_(b), in_(in), space_(space), shape_(b.plan.shapes[space]), axes_(axes_of(shape_.kind)) {
    if (in.sampler < b.launch.samplers.size()) {
      sampler_ = b.launch.samplers[in.sampler];
      const std::pair entry{in.sampler, sampler_};
      if (std::ranges::count(b.plan.samplers, entry) == 0) b.plan.samplers.push_back(entry);
    }
    // A comparison takes integers by their values.
    if (info(in.op).compares && !yields_floats(shape_.format))
      shape_.format.number = NumberFormat::scaled;
    if (!yields_floats(shape_.format)) sampler_.filter = Filter::nearest;
    if (info(in.op).gathers) sampler_.filter = Filter::linear;
  }

  Quad run(const Quad& coordinates) {
    for (unsigned axis = 0; axis < axes_; ++axis) {
      if (axis == filtered_axes_of(shape_.kind))
        taps_[axis].first = clamped(axis, to_int(b_.compute(Op::RNDNE, {coordinates[axis]})));
      else
        taps_[axis] = locate(axis, coordinates[axis]);
    }
    Quad position;
    position.fill(b_.literal(0));
    std::vector<Quad> texels;
    load_texels(axes_, position, texels);
    if (info(in_.op).compares) compare(texels, coordinates);
    return info(in_.op).gathers ? gathered(texels) : filtered(texels);
  }

private:
  /// The texels that one axis contributes, and under a linear filter the second one's weight.
  struct Taps {
    Row first = 0, second = 0;
    std::optional<Row> weight;
  };

  Row extent(unsigned axis) { return b_.constant({Constant::extent, space_, axis}); }
  Row to_int(Row whole) { return b_.compute(Op::TRUNCATE_TO_INT, {whole}); }
  Row with_float(Op op, Row a, float value) { return b_.compute(op, {a, b_.float_literal(value)}); }

  Row clamped(unsigned axis, Row index) {
    const Row last = b_.compute(Op::SUB_INT, {extent(axis), b_.literal(1)});
    return b_.compute(Op::MAX_INT, {b_.compute(Op::MIN_INT, {index, last}), b_.literal(0)});
  }

  Row addressed(unsigned axis, Row index, AddressMode mode) {
    if (mode == AddressMode::clamp_to_border) return index;
    if (mode != AddressMode::repeat) return clamped(axis, index);
    const Row above = b_.compute(Op::SUB_INT, {index, extent(axis)});
    const Row below = b_.compute(Op::ADD_INT, {index, extent(axis)});
    return b_.compute(Op::CNDGE_INT,
                      {above, above, b_.compute(Op::CNDGE_INT, {index, index, below})});
  }

  Taps locate(unsigned axis, Row u) {
    AddressMode mode = sampler_.address;
    if (in_.normalized[axis]) {
      if (mode == AddressMode::repeat)
        u = b_.compute(Op::SUBTRACT, {u, b_.compute(Op::FLOOR, {u})});
      if (mode == AddressMode::mirror) {
        const Row half = b_.compute(Op::RNDNE, {with_float(Op::MUL_IEEE, u, 0.5)});
        u = b_.compute(Op::ABSOLUTE,
                       {b_.compute(Op::SUBTRACT, {u, with_float(Op::MUL_IEEE, half, 2)})});
      }
      u = b_.compute(Op::MUL_IEEE, {u, b_.compute(Op::INT_TO_FLT, {extent(axis)})});
    } else if (mode != AddressMode::clamp_to_border) {
      mode = AddressMode::clamp_to_edge;
    }
    const bool linear = sampler_.filter == Filter::linear;
    const bool has_variable_offset =
        in_.op == isa::FetchOp::GATHER4_O || in_.op == isa::FetchOp::GATHER4_C_O;
    if (has_variable_offset && axis < 2)
      u = b_.compute(Op::ADD, {u, b_.compute(Op::INT_TO_FLT, {b_.texel_offset[axis]})});
    int halves = has_variable_offset ? 0 : in_.half_texel_offset[axis];
    // Integers are never filtered, so a gather of them starts at the nearest texel, as Mesa found.
    if (linear && yields_floats(shape_.format)) --halves;
    if (halves != 0) u = with_float(Op::ADD, u, float(halves) / 2);
    const Row whole = b_.compute(Op::FLOOR, {u});
    const Row index = to_int(whole);
    if (!linear) return {addressed(axis, index, mode)};
    const Row next = b_.compute(Op::MIN_INT, {index, b_.literal(INT32_MAX - 1)});
    return {addressed(axis, index, mode),
            addressed(axis, b_.compute(Op::ADD_INT, {next, b_.literal(1)}), mode),
            b_.compute(Op::SUBTRACT, {u, whole})};
  }

  /// Appends the texels over the first `axes` axes, x fastest, with the others as in `position`.
  void load_texels(unsigned axes, Quad position, std::vector<Quad>& texels) {
    if (axes == 0)
      return texels.push_back(
          load_element(b_, {.space = space_}, texel_address(b_, space_, position), shape_.format));
    const Taps& taps = taps_[axes - 1];
    position[axes - 1] = taps.first;
    load_texels(axes - 1, position, texels);
    position[axes - 1] = taps.second;
    if (taps.weight) load_texels(axes - 1, position, texels);
  }

  Row passes(Row reference, Row texel) {
    using enum isa::Comparison;
    const auto& all = b_.kernel.comparisons;
    switch (in_.sampler < all.size() ? all[in_.sampler] : never) {
    case less: return b_.compute(Op::SETGT, {texel, reference});
    case equal: return b_.compute(Op::SETE, {reference, texel});
    case less_equal: return b_.compute(Op::SETGE, {texel, reference});
    case greater: return b_.compute(Op::SETGT, {reference, texel});
    case not_equal: return b_.compute(Op::SETNE, {reference, texel});
    case greater_equal: return b_.compute(Op::SETGE, {reference, texel});
    case always: return b_.float_literal(1);
    default: return b_.literal(0);
    }
  }

  /// Makes each texel the outcome for its first element, as in a format that has no others.
  void compare(std::vector<Quad>& texels, const Quad& coordinates) {
    const bool has_level =
        in_.op == isa::FetchOp::SAMPLE_C_L || in_.op == isa::FetchOp::SAMPLE_C_LB;
    const Row stored = encoded(b_, coordinates[has_level ? 2 : 3], shape_, 0);
    const Row reference = decoded(b_, stored, shape_.format, 0);
    for (Quad& texel : texels)
      texel = {passes(reference, texel[0]), b_.literal(0), b_.literal(0), b_.float_literal(1)};
  }

  Row blended(std::vector<Row> values) {
    for (const Taps& taps : taps_) {
      if (!taps.weight) continue;
      for (std::size_t i = 0; i < values.size() / 2; ++i)
        values[i] = b_.compute(Op::BLEND, {values[2 * i], values[2 * i + 1], *taps.weight});
      values.resize(values.size() / 2);
    }
    return values[0];
  }

  /// Floats that are all below 2 are scaled up meanwhile, so that no partial result is flushed.
  Row blended_floats(std::vector<Row> values) {
    Row bits = values[0];
    for (const Row value : std::span(values).subspan(1))
      bits = b_.compute(Op::OR_INT, {bits, value});
    const Row large = b_.compute(Op::AND_INT, {bits, b_.float_literal(2)});
    const auto if_small = [&](float factor) {
      return b_.compute(Op::CNDE_INT, {large, b_.float_literal(factor), b_.float_literal(1)});
    };
    const Row up = if_small(0x1p64F);
    for (Row& value : values)
      value = b_.compute(Op::MUL_IEEE, {value, up});
    return b_.compute(Op::MUL_IEEE, {blended(std::move(values)), if_small(0x1p-64F)});
  }

  /// One channel of the four texels, in the order right, below, diagonal and own.
  Quad gathered(const std::vector<Quad>& texels) {
    Quad result;
    for (unsigned i = 0; i < 4; ++i)
      result[i] = selected(b_, texels[(i + 1) % 4 % texels.size()],
                           shape_.swizzle[in_.gathered_channel % 4], shape_.format);
    return result;
  }

  Quad filtered(const std::vector<Quad>& texels) {
    const isa::FormatLayout format = layout(shape_.format.data);
    Quad result = texels[0];
    for (unsigned i = 0; texels.size() > 1 && i < format.elements; ++i) {
      std::vector<Row> values(texels.size());
      std::ranges::transform(texels, values.begin(), [&](const Quad& texel) { return texel[i]; });
      result[i] =
          format.is_float && format.element_bytes == 4 ? blended_floats(values) : blended(values);
    }
    return result;
  }

  PlanBuilder& b_;
  const isa::FetchInstruction& in_;
  const std::uint16_t space_;
  SurfaceShape shape_;
  const unsigned axes_;
  Sampler sampler_;
  std::array<Taps, 3> taps_;
};

} // namespace

unsigned filtered_axes_of(SurfaceKind kind) {
  const bool layered =
      kind == SurfaceKind::texture_1d_array || kind == SurfaceKind::texture_2d_array;
  return axes_of(kind) - (layered ? 1 : 0);
}

Row selected(PlanBuilder& b, const Quad& value, Select select, const isa::Format& format) {
  if (select <= Select::w) return value[unsigned(select)];
  if (select != Select::one) return b.literal(0);
  return yields_floats(format) ? b.float_literal(1) : b.literal(1);
}

Quad swizzled(PlanBuilder& b, const Quad& value, const isa::Swizzle& swizzle,
              const isa::Format& format) {
  Quad result;
  for (unsigned i = 0; i < 4; ++i)
    result[i] = selected(b, value, swizzle[i], format);
  return result;
}

Quad unpack_element(PlanBuilder& b, const Quad& dwords, const isa::Format& format,
                    unsigned wanted) {
  const isa::FormatLayout shape = layout(format.data);
  const Op extract = format.is_signed && !shape.is_float ? Op::BFE_INT : Op::BFE_UINT;
  Quad value = swizzled(b, {}, {Select::zero, Select::zero, Select::zero, Select::one}, format);
  for (unsigned i = 0; i < std::min<unsigned>(shape.elements, wanted); ++i) {
    const unsigned first = shape.first_bit(i), width = shape.bits(i);
    Row bits = dwords[first / 32];
    if (width < 32) bits = b.compute(extract, {bits, b.literal(first % 32), b.literal(width)});
    value[i] = decoded(b, bits, format, i);
  }
  return value;
}

Quad load_element(PlanBuilder& b, Access access, Row index, const isa::Format& format,
                  unsigned wanted) {
  const isa::FormatLayout shape = layout(format.data);
  const unsigned count = std::min<unsigned>(shape.elements, wanted), bytes = shape.element_bytes;
  if (count != 0 && (shape.is_packed() || shape.bytes() % 4 == 0)) {
    access.element_bytes = std::min(shape.bytes(), 4U);
    access.elements = (shape.first_bit(count) + 31) / 32;
    return unpack_element(b, b.load(access, index), format, count);
  }
  Quad value = unpack_element(b, {}, format, 0);
  access.element_bytes = bytes;
  access.elements = 1;
  for (unsigned i = 0; i < count; ++i, access.offset += bytes) {
    Row bits = b.load(access, index)[0];
    if (format.is_signed && !shape.is_float)
      bits = b.compute(Op::BFE_INT, {bits, b.literal(0), b.literal(bytes * 8)});
    value[i] = decoded(b, bits, format, i);
  }
  return value;
}

void store_element(PlanBuilder& b, Access access, Row index, const Quad& value, unsigned mask) {
  const SurfaceShape surface = b.plan.shapes[access.space];
  const isa::FormatLayout shape = layout(surface.format.data);
  const unsigned bytes = shape.element_bytes;
  std::vector<std::pair<unsigned, Row>> elements;
  for (unsigned i = 0; i < shape.elements; ++i) {
    const unsigned channel =
        std::ranges::find(surface.swizzle, Select(i)) - surface.swizzle.begin();
    if ((mask >> channel & 1) != 0)
      elements.emplace_back(i, encoded(b, value[channel], surface, i));
    else if (shape.is_packed())
      elements.emplace_back(i, b.literal(0)); // Memory has no masks finer than bytes.
  }
  const bool is_whole = !elements.empty() && elements.size() == shape.elements;
  if (is_whole && (shape.is_packed() || shape.bytes() % 4 == 0)) {
    access.element_bytes = std::min(shape.bytes(), 4U);
    std::vector<Row> dwords;
    for (const auto& [i, bits] : elements) {
      const unsigned shift = shape.first_bit(i) % 32;
      if (shift == 0)
        dwords.push_back(bits);
      else
        dwords.back() = b.compute(Op::BFI_INT, {b.literal(UINT32_MAX << shift),
                                                b.compute(Op::LSHL_INT, {bits, b.literal(shift)}),
                                                dwords.back()});
    }
    return b.store(access, index, dwords);
  }
  access.element_bytes = bytes;
  for (const auto& [i, bits] : elements) {
    Access part = access;
    part.offset += i * bytes;
    b.store(part, index, {&bits, 1});
  }
}

Row pixel_position(PlanBuilder& b, unsigned axis) {
  const Row tile = b.compute(
      Op::MULLO_UINT, {b.wave_value(WaveValue(axis)), b.constant({Constant::group_size, 0, axis})});
  const Row first = b.compute(Op::ADD_INT, {tile, b.constant({Constant::domain_origin, 0, axis})});
  return b.compute(Op::ADD_INT, {first, b.lane_value(LaneValue(axis))});
}

Row texel_address(PlanBuilder& b, std::uint16_t space, const Quad& position) {
  const SurfaceShape shape = b.plan.shapes[space];
  const auto inside = [&](unsigned axis) {
    return b.compute(Op::SETGT_UINT, {b.constant({Constant::extent, space, axis}), position[axis]});
  };
  const std::uint32_t stride =
      shape.kind == SurfaceKind::buffer ? shape.stride : layout(shape.format.data).bytes();
  const Quad stored = shape.tiled ? tiled_position(b, position) : position;
  Row address = b.compute(Op::MULLO_UINT, {stored[0], b.literal(stride)});
  Row valid = inside(0);
  for (unsigned axis = 1; axis < axes_of(shape.kind); ++axis) {
    const Row part =
        b.compute(Op::MULLO_UINT, {stored[axis], b.constant({Constant::pitch, space, axis})});
    address = b.compute(Op::ADD_INT, {address, part});
    valid = b.compute(Op::AND_INT, {valid, inside(axis)});
  }
  return b.compute(Op::CNDE_INT, {valid, b.literal(Memory::max_bytes), address});
}

Quad sample(PlanBuilder& b, std::uint16_t space, const isa::FetchInstruction& in,
            const Quad& coordinates) {
  const auto extent = [&](unsigned axis) { return b.constant({Constant::extent, space, axis}); };
  // A surface has one level, and one sample for each texel.
  if (in.op == isa::FetchOp::GET_TEXTURE_RESINFO || in.op == isa::FetchOp::GET_NUMBER_OF_SAMPLES)
    return {extent(0), extent(1), extent(2), b.literal(1)};
  if (in.op != isa::FetchOp::LD) return Sampling(b, space, in).run(coordinates);
  Quad position = coordinates;
  for (unsigned axis = 0; axis < 3; ++axis)
    if (const int offset = in.half_texel_offset[axis] / 2)
      position[axis] = b.compute(Op::ADD_INT, {position[axis], b.literal(offset)});
  const SurfaceShape shape = b.plan.shapes[space];
  return load_element(b, {.space = space, .coherent = shape.uncached},
                      texel_address(b, space, position), shape.format);
}

} // namespace taiga::device
