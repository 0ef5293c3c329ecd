#include "backend/translate.h"

// IL gives noise its statistics and not its values, so the hash and the gradients are our choice.
namespace taiga::backend {
namespace {

using enum AluOp;

class Noise {
public:
  Noise(Builder& builder, std::span<const Operand> point) : b_(builder) {
    for (const Operand& coordinate : point) {
      const Operand whole = b_.alu(FLOOR, coordinate);
      const Operand fraction = b_.alu(ADD, coordinate, -whole);
      axes_.push_back({b_.alu(FLT_TO_INT, whole), fraction, fade(fraction)});
    }
  }

  /// Each axis adds at most a half, midway between two corners.
  Operand value() {
    const float scale = 2 / static_cast<float>(axes_.size());
    return b_.alu(MUL_IEEE, blend(constant(golden_ratio), {}), float_constant(scale));
  }

private:
  struct Axis {
    Operand cell, fraction, weight;
  };

  static constexpr std::uint32_t golden_ratio = 0x9E3779B1;

  /// 6t^5 - 15t^4 + 10t^3, which is flat at 0 and 1, so that cells join smoothly.
  Operand fade(Operand t) {
    const Operand inner = b_.alu(MULADD_IEEE, t, float_constant(6), float_constant(-15));
    const Operand outer = b_.alu(MULADD_IEEE, t, inner, float_constant(10));
    return b_.alu(MUL_IEEE, b_.alu(MUL_IEEE, b_.alu(MUL_IEEE, t, t), t), outer);
  }

  Operand mix(Operand bits) {
    const Operand product = b_.alu(MULLO_INT, bits, constant(golden_ratio));
    return b_.alu(XOR_INT, product, b_.alu(LSHR_INT, product, constant(15)));
  }

  /// A corner's gradient has a byte of its hash for each axis, as a number between -1 and 1.
  Operand slope_from_corner(Operand hash, const std::vector<Operand>& distances) {
    const Operand bytes = mix(mix(hash));
    Operand sum = float_constant(0);
    for (unsigned axis = 0; axis < distances.size(); ++axis) {
      const Operand byte = b_.alu(BFE_INT, bytes, constant(8 * axis), constant(8));
      const Operand gradient = b_.alu(MULADD_IEEE, b_.alu(INT_TO_FLT, byte),
                                      float_constant(0x1p-7F), float_constant(0x1p-8F));
      sum = b_.alu(MULADD_IEEE, gradient, distances[axis], sum);
    }
    return sum;
  }

  /// Interpolates along the axes for which no side of the cell has been chosen yet.
  Operand blend(Operand hash, const std::vector<Operand>& distances) {
    if (distances.size() == axes_.size()) return slope_from_corner(hash, distances);
    const Axis& axis = axes_[distances.size()];
    const auto side = [&](unsigned step) {
      std::vector<Operand> further = distances;
      further.push_back(b_.alu(ADD, axis.fraction, float_constant(-static_cast<float>(step))));
      const Operand cell = b_.alu(ADD_INT, axis.cell, constant(step));
      return blend(mix(b_.alu(XOR_INT, hash, cell)), further);
    };
    const Operand near = side(0);
    const Operand far = side(1);
    return b_.alu(MULADD_IEEE, axis.weight, b_.alu(ADD, far, -near), near);
  }

  Builder& b_;
  std::vector<Axis> axes_;
};

} // namespace

Operand perlin_noise(Builder& builder, std::span<const Operand> point) {
  return Noise(builder, point).value();
}

} // namespace taiga::backend
