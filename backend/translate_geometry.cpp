#include "backend/translate.h"

// What IL inherited from graphics. Each follows the pseudo-code in the specification, with its
// multiplications by zero giving zero.
namespace taiga::backend {
namespace {

using enum AluOp;
using il::Opcode;
using Matrix = std::array<Lanes, 4>;

class GeometryTranslator {
public:
  GeometryTranslator(const Translation& translation, const il::Instruction& instruction)
      : b_(translation.builder), registers_(translation.registers), instruction_(instruction),
        controls_(instruction.controls) {}

  bool run() {
    if (instruction_.opcode == Opcode::transpose) {
      transpose();
      return true;
    }
    const std::optional<Lanes> lanes = compute();
    if (lanes) registers_.write(instruction_, *lanes);
    return lanes.has_value();
  }

private:
  std::optional<Lanes> compute() {
    switch (instruction_.opcode) {
    case Opcode::crs: return cross();
    case Opcode::len: return length(source(0));
    case Opcode::dist: return distance();
    case Opcode::nrm: return normalized();
    case Opcode::dst: return attenuation();
    case Opcode::faceforward: return facing();
    case Opcode::reflect: return reflected();
    case Opcode::lit: return lighting();
    case Opcode::expp: return exponent_parts();
    case Opcode::logp: return logarithm_parts();
    case Opcode::det: return determinant();
    case Opcode::mmul: return product();
    case Opcode::noise: return noise();
    default: return std::nullopt;
    }
  }

  Lanes source(unsigned index) {
    return registers_.read(instruction_.sources[index], il::SourceType::f32);
  }

  Matrix matrix() {
    Matrix rows;
    il::Source row = instruction_.sources.back();
    for (unsigned i = 0; i < matrix_rows(controls_.matrix); ++i) {
      row.reg = row_of(instruction_.sources.back().reg, i);
      rows[i] = registers_.read(row, il::SourceType::f32);
    }
    return rows;
  }

  Operand dot(const Lanes& x, const Lanes& y, unsigned terms = 4) {
    Operand sum = b_.alu(MUL, x[0], y[0]);
    for (unsigned lane = 1; lane < terms; ++lane)
      sum = b_.alu(MULADD, x[lane], y[lane], sum);
    return sum;
  }

  Lanes scaled(Lanes vector, Operand factor) {
    for (Operand& lane : vector)
      lane = b_.alu(MUL, lane, factor);
    return vector;
  }

  /// The determinant of columns i and j of two rows.
  Operand minor_of(const Lanes& x, const Lanes& y, unsigned i, unsigned j) {
    return b_.alu(MULADD, x[i], y[j], -b_.alu(MUL, x[j], y[i]));
  }

  Lanes cross() {
    const Lanes x = source(0), y = source(1);
    return {minor_of(x, y, 1, 2), minor_of(x, y, 2, 0), minor_of(x, y, 0, 1)};
  }

  Lanes length(const Lanes& vector) {
    const Operand root = b_.alu(SQRT_IEEE, dot(vector, vector));
    return {root, root, root, root};
  }

  Lanes distance() {
    Lanes gap = source(0);
    const Lanes other = source(1);
    for (unsigned lane = 0; lane < 4; ++lane)
      gap[lane] = b_.alu(ADD, gap[lane], -other[lane]);
    return length(gap);
  }

  Lanes normalized() {
    const Lanes vector = source(0);
    const Operand square =
        dot(vector, vector, controls_.has(il::Controls::four_components) ? 4 : 3);
    return scaled(vector,
                  with_zero_op(b_, controls_.zero_op, RECIPSQRT_IEEE, RECIPSQRT_CLAMPED, square));
  }

  Lanes attenuation() {
    const Lanes x = source(0), y = source(1);
    return {float_constant(1), b_.alu(MUL, x[1], y[1]), x[2], y[3]};
  }

  Lanes facing() {
    const Lanes x = source(0), y = source(1), vector = source(2);
    const Operand cosine = dot(x, y);
    const Operand unless_positive = b_.alu(CNDGE, cosine, float_constant(0), float_constant(-1));
    return scaled(vector, b_.alu(CNDGT, cosine, float_constant(1), unless_positive));
  }

  Lanes reflected() {
    Lanes ray = source(0);
    const Lanes normal = source(1);
    const Operand twice = b_.alu(MUL, dot(ray, normal), float_constant(2));
    if (controls_.has(il::Controls::normalize)) ray = scaled(ray, dot(normal, normal));
    for (unsigned lane = 0; lane < 4; ++lane)
      ray[lane] = b_.alu(MULADD, -twice, normal[lane], ray[lane]);
    return ray;
  }

  Lanes lighting() {
    const auto [diffuse, specular, unused, shine] = source(0);
    const Operand zero = float_constant(0), limit = float_constant(128);
    const Operand power = b_.alu(MIN_DX10, b_.alu(MAX_DX10, shine, float_constant(-128)), limit);
    const Operand highlight = b_.alu(EXP_IEEE, b_.alu(MUL, power, b_.alu(LOG_IEEE, specular)));
    const Operand if_lit = b_.alu(CNDGT, specular, highlight, zero);
    return {float_constant(1), b_.alu(MAX_DX10, diffuse, zero),
            b_.alu(CNDGT, diffuse, if_lit, zero), float_constant(1)};
  }

  Lanes exponent_parts() {
    const Operand x = source(0)[3];
    return {b_.alu(EXP_IEEE, b_.alu(FLOOR, x)), b_.alu(FRACT, x), b_.alu(EXP_IEEE, x),
            float_constant(1)};
  }

  Lanes logarithm_parts() {
    const Operand x = source(0)[3];
    const Operand logarithm = with_zero_op(b_, controls_.zero_op, LOG_IEEE, LOG_CLAMPED, x);
    const Operand whole = b_.alu(FLOOR, logarithm);
    return {whole, b_.alu(MUL, x, b_.alu(EXP_IEEE, -whole)), logarithm, float_constant(1)};
  }

  /// Laplace's expansion along the first two rows.
  Lanes determinant() {
    constexpr unsigned even_permutations[6][4] = {{0, 1, 2, 3}, {0, 2, 3, 1}, {0, 3, 1, 2},
                                                  {1, 2, 0, 3}, {1, 3, 2, 0}, {2, 3, 0, 1}};
    const Matrix rows = matrix();
    Operand sum = float_constant(0);
    for (const auto& [i, j, k, l] : even_permutations) {
      const Operand upper = minor_of(rows[0], rows[1], i, j),
                    lower = minor_of(rows[2], rows[3], k, l);
      sum = b_.alu(MULADD, upper, lower, sum);
    }
    return {sum, sum, sum, sum};
  }

  Lanes product() {
    const bool is_wide =
        controls_.matrix == il::MatrixShape::m4x4 || controls_.matrix == il::MatrixShape::m4x3;
    const Lanes vector = source(0);
    const Matrix rows = matrix();
    Lanes result;
    for (unsigned row = 0; row < matrix_rows(controls_.matrix); ++row)
      result[row] = dot(vector, rows[row], is_wide ? 4 : 3);
    return result;
  }

  Lanes noise() {
    const Lanes point = source(0);
    const Operand value = perlin_noise(b_, std::span(point).first(controls_.noise_axes));
    return {value, value, value, value};
  }

  void transpose() {
    const Matrix rows = matrix();
    il::Instruction write = instruction_;
    for (unsigned i = 0; i < 4; ++i) {
      write.destination->reg = row_of(instruction_.destination->reg, i);
      registers_.write(write, {rows[0][i], rows[1][i], rows[2][i], rows[3][i]});
    }
  }

  Builder& b_;
  Registers& registers_;
  const il::Instruction& instruction_;
  const il::Controls& controls_;
};

} // namespace

bool translate_geometry(const Translation& translation, const il::Instruction& instruction) {
  return GeometryTranslator(translation, instruction).run();
}

} // namespace taiga::backend
