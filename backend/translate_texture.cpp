#include "backend/translate.h"

#include "isa/abi.h"

#include <fmt/core.h>

namespace taiga::backend {
namespace {

using enum AluOp;
using il::Opcode;
using isa::FetchOp;

class TextureTranslator {
public:
  TextureTranslator(const Translation& translation, const il::Instruction& instruction)
      : translation_(translation), b_(translation.builder), instruction_(instruction),
        controls_(instruction.controls), is_uav_(controls_.has(il::Controls::of_uav)),
        declared_(*(is_uav_ ? translation.declarations.uavs : translation.declarations.resources)
                       .at(controls_.id)) {}

  Lanes run() {
    switch (instruction_.opcode) {
    case Opcode::resinfo: return resource_info();
    case Opcode::bufinfo: return buffer_info();
    case Opcode::load:
      return fetch({.op = FetchOp::LD, .half_texel_offset = controls_.half_texel_offset},
                   coordinates());
    case Opcode::fetch4:
    case Opcode::fetch4po: return gather();
    case Opcode::texweight: return weights();
    // A resource is never multisampled and has one level of detail, so a bias, a level or gradients
    // have nothing to choose.
    case Opcode::sampleinfo:
    case Opcode::samplepos:
    case Opcode::lod: return {constant(0), constant(0), constant(0), constant(0)};
    default:
      if (controls_.filter != il::Filter::of_sampler) return filter_in_code();
      return fetch(sampling(FetchOp::SAMPLE_LZ), coordinates());
    }
  }

private:
  il::TextureType type() const { return declared_.controls.type; }
  bool is_array() const {
    return type() == il::TextureType::d1_array || type() == il::TextureType::d2_array;
  }
  std::vector<Operand> coordinates() {
    return read_coordinates(translation_, instruction_, type());
  }

  Lanes fetch(isa::FetchInstruction fields, std::vector<Operand> operands) {
    fields.resource = controls_.id + (is_uav_ ? isa::abi::cached_uav_resource : 0);
    const auto texel =
        b_.append({.kind = Kind::fetch,
                   .operands = std::move(operands),
                   .access = {.space = Space::resource, .read_only = true, .id = fields.resource},
                   .fetch = fields},
                  4);
    return {texel[0], texel[1], texel[2], texel[3]};
  }

  Lanes sizes(Operand level) { return fetch({.op = FetchOp::GET_TEXTURE_RESINFO}, {level}); }

  Lanes resource_info() {
    Lanes result =
        sizes(translation_.registers.read_lane(instruction_.sources[0], il::SourceType::i32));
    if (controls_.has(il::Controls::as_uint)) return result;
    for (Operand& size : result)
      size = b_.alu(UINT_TO_FLT, size);
    return result;
  }

  /// Elements of a typed buffer, structures of a structured one, and bytes of a raw one.
  Lanes buffer_info() {
    const bool is_typed =
        declared_.opcode == Opcode::dcl_resource || declared_.opcode == Opcode::dcl_uav;
    Operand size = is_typed ? sizes(constant(0))[0]
                            : fetch({.op = FetchOp::GET_BUFFER_RESINFO}, {constant(0)})[0];
    if (!declared_.numbers.empty())
      size = divide(b_, size, constant(declared_.numbers[0])).quotient;
    return {size, size, size, size};
  }

  bool is_normalized() const {
    if (controls_.coordinates == il::Coordinates::as_declared)
      return !declared_.controls.has(il::Controls::unnormalized);
    return controls_.coordinates == il::Coordinates::normalized;
  }

  isa::FetchInstruction sampling(FetchOp op) const {
    isa::FetchInstruction fields{.op = op,
                                 .sampler = static_cast<std::uint8_t>(controls_.sampler),
                                 .gathered_channel = controls_.gathered_channel,
                                 .half_texel_offset = controls_.half_texel_offset};
    fields.normalized.fill(is_normalized());
    if (is_array()) fields.normalized[coordinate_count(type()) - 1] = false;
    return fields;
  }

  /// Where a sample falls along one axis.
  struct Footprint {
    Operand texel;  ///< The first that it takes, as a float.
    Operand weight; ///< Of the next.
    Operand step;   ///< From one texel to the next, in the instruction's coordinates.
  };

  std::vector<Footprint> footprints(const std::vector<Operand>& point, il::Filter filter) {
    const Lanes size = is_normalized() ? sizes(constant(0)) : Lanes{};
    std::vector<Footprint> axes;
    for (unsigned axis = 0; axis < coordinate_count(type()) - (is_array() ? 1 : 0); ++axis) {
      const Operand texels = is_normalized() ? b_.alu(UINT_TO_FLT, size[axis]) : float_constant(1);
      const int halves = controls_.half_texel_offset[axis] - (filter == il::Filter::linear ? 1 : 0);
      const Operand place =
          b_.alu(MULADD_IEEE, point[axis], texels, float_constant(static_cast<float>(halves) / 2));
      const Operand first = b_.alu(FLOOR, place);
      axes.push_back({first, b_.alu(ADD, place, -first),
                      is_normalized() ? b_.alu(RECIP_IEEE, texels) : texels});
    }
    return axes;
  }

  Lanes weights() {
    const auto axes = footprints(coordinates(), il::Filter::linear);
    return {axes[0].weight, axes.size() > 1 ? axes[1].weight : constant(0)};
  }

  /// A sample at a texel's centre is that texel, whichever filter the launch gives the sampler.
  Lanes blend(std::vector<Operand> point, std::span<const Footprint> axes) {
    if (axes.empty()) {
      isa::FetchInstruction fields = sampling(FetchOp::SAMPLE_LZ);
      fields.half_texel_offset = {};
      return fetch(fields, std::move(point));
    }
    const Footprint& last = axes.back();
    const auto at = [&](float centre) {
      point[axes.size() - 1] =
          b_.alu(MUL_IEEE, b_.alu(ADD, last.texel, float_constant(centre)), last.step);
      return blend(point, axes.first(axes.size() - 1));
    };
    Lanes result = at(0.5);
    if (controls_.filter == il::Filter::point) return result;
    const Lanes next = at(1.5);
    for (unsigned lane = 0; lane < 4; ++lane)
      result[lane] =
          b_.alu(MULADD, last.weight, b_.alu(ADD, next[lane], -result[lane]), result[lane]);
    return result;
  }

  Lanes filter_in_code() {
    const std::vector<Operand> point = coordinates();
    return blend(point, footprints(point, controls_.filter));
  }

  /// Moves the point by a number of texels along x and y.
  void move(std::vector<Operand>& point, const std::array<Operand, 2>& texels) {
    const Lanes size = is_normalized() ? sizes(constant(0)) : Lanes{};
    for (unsigned axis = 0; axis < 2; ++axis) {
      const Operand step =
          is_normalized() ? b_.alu(RECIP_IEEE, b_.alu(UINT_TO_FLT, size[axis])) : float_constant(1);
      point[axis] = b_.alu(MULADD_IEEE, texels[axis], step, point[axis]);
    }
  }

  Lanes gather() {
    if (type() != il::TextureType::d2 && type() != il::TextureType::d2_array)
      throw Unsupported{fmt::format("'{}' needs a 2D resource", info(instruction_.opcode).name)};
    std::vector<Operand> point = coordinates();
    if (instruction_.opcode == Opcode::fetch4po) {
      const Lanes offset =
          translation_.registers.read(instruction_.sources[1], il::SourceType::i32, 3);
      const auto low_six_bits = [&](Operand bits) {
        return b_.alu(INT_TO_FLT, b_.alu(BFE_INT, bits, constant(0), constant(6)));
      };
      move(point, {low_six_bits(offset[0]), low_six_bits(offset[1])});
    }
    // The hardware does not filter integers, and so gathers them half a texel further on.
    const il::ElementFormat format = declared_.controls.formats[0];
    if (format == il::ElementFormat::uint || format == il::ElementFormat::sint)
      move(point, {float_constant(-0.5), float_constant(-0.5)});
    const auto [right, below, diagonal, own] = fetch(sampling(FetchOp::GATHER4), point);
    return {below, diagonal, right, own};
  }

  const Translation& translation_;
  Builder& b_;
  const il::Instruction& instruction_;
  const il::Controls& controls_;
  const bool is_uav_;
  const il::Instruction& declared_;
};

} // namespace

unsigned coordinate_count(il::TextureType type) {
  constexpr unsigned counts[] = {1, 2, 3, 2, 3, 1};
  return counts[static_cast<unsigned>(type)];
}

std::vector<Operand> read_coordinates(const Translation& translation,
                                      const il::Instruction& instruction, il::TextureType type) {
  const unsigned count = coordinate_count(type);
  const Lanes lanes = translation.registers.read(
      instruction.sources[0], info(instruction.opcode).source_type, (1U << count) - 1);
  std::vector<Operand> operands(4);
  for (unsigned axis = 0; axis < count; ++axis)
    operands[axis] = translation.builder.plain(lanes[axis]);
  return operands;
}

void translate_texture(const Translation& translation, const il::Instruction& instruction) {
  translation.registers.write(instruction, TextureTranslator(translation, instruction).run());
}

} // namespace taiga::backend
