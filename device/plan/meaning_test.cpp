// The results of opcodes, against values from the manual's definitions and from the C library.
#include "device/testing/rig.h"

#include <bit>
#include <cmath>
#include <numbers>

namespace taiga::device::testing {
namespace {

using namespace isa::testing;
using isa::AluOp;
using enum AluOp;
using Quad = std::array<std::uint32_t, 4>;

/// A register's bits, from an integer or a float.
struct Bits {
  std::uint32_t value = 0;
  Bits() = default;
  template <class T> Bits(T number) {
    if constexpr (std::is_integral_v<T>)
      value = number;
    else
      value = std::bit_cast<std::uint32_t>(float(number));
  }
};

constexpr std::uint32_t nan = 0xFFC00000, other_nan = 0x7F812345, denormal = 0x00400000,
                        sign = 0x80000000;
constexpr double inf = HUGE_VAL;
constexpr float largest = std::numeric_limits<float>::max();

/// Runs each clause on R2 to R4 from the input's three quads for a work-item, and keeps R5.
std::vector<Quad> evaluate(const Engine& engine, const isa::Code& clauses,
                           const std::vector<Quad>& in, std::uint32_t items) {
  const isa::AluSource literal{isa::sel::literal};
  isa::Code code;
  for (std::uint32_t i = 0; i < clauses.size(); ++i) {
    code.push_back(
        clause({bundle({alu(MULADD_UINT24, 6, x, {source(1), literal, source(0)})}, {64}),
                bundle({alu(ADD_INT, 6, x, {source(6), literal})}, {i * items}),
                bundle({alu(MUL_UINT24, 7, x, {source(6), literal})}, {48}),
                bundle({alu(MUL_UINT24, 6, x, {source(6), literal})}, {4})}));
    code.push_back(fetches({}));
    for (std::uint8_t operand = 0; operand < 3; ++operand)
      code.back().fetches.push_back(
          with(fetch(isa::FetchOp::VFETCH, 2 + operand, 7, isa::abi::cached_uav_resource),
               [&](auto& load) { load.offset = 16 * operand; }));
    code.push_back(clauses[i]);
    code.push_back(rat(isa::RatOp::STORE_RAW, 1, 5, 6));
  }
  Rig rig(engine);
  rig.launch.group_size[0] = std::min(items, 64U);
  rig.launch.group_count[0] = (items + 63) / 64;
  rig.bind(0, in);
  const Surface out = rig.bind(1, std::vector<Quad>(in.size() / 3));
  EXPECT_EQ(rig.run(assemble(code)), "");
  return rig.read<Quad>(out);
}

isa::AluInstruction on_operands(AluOp op, std::uint8_t channel = x) {
  return alu(op, 5, channel, {source(2, channel), source(3, channel), source(4, channel)});
}

struct Case {
  AluOp op;
  Bits expected, a, b, c;
};

// clang-format off
const Case cases[] = {
    {ADD, 3.5, 1.5, 2.0}, {ADD, 0, denormal, denormal}, {ADD, nan, other_nan, 1.0}, {ADD, nan, inf, -inf},
    {MUL, 0, 0, inf}, {MUL, 6.0, 2.0, 3.0}, {MUL_IEEE, nan, 0, inf}, {MUL_IEEE, sign, -0x1p-100, 0x1p-30},
    {MULADD, 5.0, 0, nan, 5.0}, {MULADD_M2, 14.0, 2.0, 3.0, 1.0}, {MULADD_M4, 28.0, 2.0, 3.0, 1.0}, {MULADD_D2, 3.5, 2.0, 3.0, 1.0},
    {MULADD_IEEE, 0, 0x1.001p0, 0x1.001p0, -0x1.002p0}, {FMA, 0x1p-24, 0x1.001p0, 0x1.001p0, -0x1.002p0},
    {MUL_LIT, -largest, 2.0, 3.0, 0}, {MUL_LIT, 6.0, 2.0, 3.0, 1.0},
    {MAX, nan, 1.0, nan}, {MAX, 1.0, nan, 1.0}, {MIN, -1.0, -1.0, 1.0}, {MAX_DX10, 1.0, 1.0, nan}, {MIN_DX10, 1.0, nan, 1.0},
    {MAX_DX10, 0, denormal, -1.0}, {FRACT, 0.75, -1.25}, {TRUNC, -1.0, -1.75}, {CEIL, sign, -0.5}, {FLOOR, -2.0, -1.25},
    {FLOOR, sign, sign | denormal}, {RNDNE, 2.0, 2.5}, {RNDNE, 4.0, 3.5}, {MOV, other_nan, other_nan}, {MOV, denormal, denormal},
    {SETE, 1.0, 0, sign}, {SETGT, 0, nan, 1.0}, {SETGE, 1.0, 1.0, 1.0}, {SETNE, 1.0, nan, nan},
    {SETE_DX10, -1, denormal, 0}, {SETGT_DX10, -1, 2.0, 1.0}, {SETGE_DX10, 0, 1.0, 2.0}, {SETNE_DX10, 0, 1.0, 1.0},
    {SETE_INT, 0, 0, sign}, {SETGT_INT, -1, 1, -1}, {SETGE_INT, -1, 1, 1}, {SETNE_INT, -1, 1, 2}, {SETGT_UINT, 0, 1, -1}, {SETGE_UINT, -1, -1, 1},
    {PRED_SETE, 0, 1.0, 1.0}, {PRED_SETGT, 1.0, 1.0, 1.0}, {PRED_SETGE, 0, 1.0, 1.0}, {PRED_SETNE, 0, nan, nan},
    {PRED_SETE_INT, 1.0, 1, 2}, {PRED_SETGT_INT, 0, 1, -1}, {PRED_SETGE_INT, 1.0, -1, 1}, {PRED_SETNE_INT, 0, 1, 2},
    {PRED_SETGT_UINT, 1.0, 1, -1}, {PRED_SETGE_UINT, 0, -1, 1},
    {CNDE, other_nan, sign, other_nan, 2}, {CNDGT, 2, 0, 1, 2}, {CNDGE, 2, nan, 1, 2},
    {CNDE_INT, 2, sign, 1, 2}, {CNDGT_INT, 1, 1, 1, 2}, {CNDGE_INT, 2, -1, 1, 2},
    {ADD_INT, 1, -1, 2}, {SUB_INT, 3, 5, 2}, {ADDC_UINT, 1, -1, 1}, {SUBB_UINT, 1, 1, 2},
    {MAX_INT, 1, -1, 1}, {MIN_INT, -1, -1, 1}, {MAX_UINT, -1, -1, 1}, {MIN_UINT, 1, -1, 1},
    {AND_INT, 8, 12, 10}, {OR_INT, 14, 12, 10}, {XOR_INT, 6, 12, 10}, {NOT_INT, -6, 5},
    {ASHR_INT, -2, -4, 33}, {LSHR_INT, 1, sign, 63}, {LSHL_INT, 5, 5, 32},
    {MULLO_INT, -6, -2, 3}, {MULLO_UINT, 1, -1, -1}, {MULHI_INT, -1, -2, 3}, {MULHI_UINT, -2, -1, -1},
    {MUL_UINT24, 6, 0x1000002, 3}, {MULHI_UINT24, 0xFFFF, -1, -1}, {MULADD_UINT24, 7, 0x1000002, 3, 1},
    {RECIP_UINT, -1, 0}, {RECIP_UINT, -1, 1}, {RECIP_UINT, INT32_MAX, 2}, {RECIP_UINT, 1, -1}, {RECIP_INT, -0x1FFFFFFF, -4},
    {BFM_INT, 0x70, 35, 4}, {BFI_INT, 0x1B, 0xF0, 0x12, 0xAB}, {BFE_UINT, 0xB, 0xABC, 4, 4}, {BFE_UINT, 0, -1, 4, 32},
    {BFE_UINT, 8, sign, 28, 8}, {BFE_INT, -5, 0xABC, 4, 4}, {BFE_INT, -8, sign, 28, 8}, {BFE_INT, 0, -1, 4, 0},
    {BIT_ALIGN_INT, 0xA1234567, 0xA, 0x12345678, 36}, {BIT_ALIGN_INT, 2, 1, 2, 0}, {BYTE_ALIGN_INT, 0x0A123456, 0xA, 0x12345678, 5},
    {BFREV_INT, 0x1E6A2C48, 0x12345678}, {BCNT_INT, 13, 0x12345678}, {BCNT_INT, 32, -1},
    {FFBH_UINT, -1, 0}, {FFBH_UINT, 0, -1}, {FFBH_UINT, 1, INT32_MAX}, {FFBH_UINT, 31, 1},
    {FFBL_INT, -1, 0}, {FFBL_INT, 31, sign}, {FFBL_INT, 3, 0x78}, {FFBH_INT, -1, -1}, {FFBH_INT, 30, -3},
    {LERP_UINT, 0xFF010203, 0xFF010203, 0xFF020102, 0x00000101}, {SAD_ACCUM_UINT, 263, 0xFF000105, 0x00020401, -1},
    {SAD_ACCUM_HI_UINT, 0x40001, 5, 1, 1},
    {FLT_TO_INT, 4, 3.5}, {FLT_TO_INT, 0, nan}, {FLT_TO_INT, INT32_MAX, 3e9}, {FLT_TO_INT, sign, -inf},
    {FLT_TO_INT_FLOOR, -2, -1.25}, {FLT_TO_INT_RPI, -1, -1.5}, {FLT_TO_INT_RPI, 0, 0x1.fffffep-2},
    {FLT_TO_UINT, 3000000000U, 3e9}, {FLT_TO_UINT, -1, 5e9}, {FLT_TO_UINT, 0, -3.0}, {FLT_TO_UINT, 0, nan}, {FLT_TO_UINT, 1, 1.75},
    {INT_TO_FLT, 0x1p24, 0x1000001}, {INT_TO_FLT, -3.0, -3}, {UINT_TO_FLT, 0x1p32, -1},
    {UBYTE0_FLT, 255.0, -1}, {UBYTE1_FLT, 3.0, 0x01020304}, {UBYTE2_FLT, 2.0, 0x01020304}, {UBYTE3_FLT, 1.0, 0x01020304},
    {FLT32_TO_FLT16, 0xBC00, -0x1.002p0}, {FLT32_TO_FLT16, 0x3C02, 0x1.006p0}, {FLT32_TO_FLT16, 0x7BFF, 65519.0},
    {FLT32_TO_FLT16, 0x7C00, 65520.0}, {FLT32_TO_FLT16, 2, 0x1.8p-24}, {FLT32_TO_FLT16, 0x7E00, nan},
    {FLT16_TO_FLT32, -0x1p-24, 0x18001}, {FLT16_TO_FLT32, 65504.0, 0x7BFF}, {FLT16_TO_FLT32, inf, 0x7C00}, {FLT16_TO_FLT32, nan, 0x7C01},
    {EXP_IEEE, 1.0, 0}, {EXP_IEEE, 0x1p127, 127.0}, {EXP_IEEE, inf, 128.0}, {EXP_IEEE, 0, -127.0}, {EXP_IEEE, 0, -inf}, {EXP_IEEE, nan, nan},
    {LOG_IEEE, 0, 1.0}, {LOG_IEEE, -126.0, 0x1p-126}, {LOG_IEEE, -inf, denormal}, {LOG_IEEE, nan, -1.0}, {LOG_IEEE, inf, inf}, {LOG_CLAMPED, -largest, 0},
    {RECIP_IEEE, 1.0 / 3, 3.0}, {RECIP_IEEE, -inf, sign}, {RECIP_CLAMPED, -largest, sign}, {RECIP_FF, sign, sign},
    {RECIPSQRT_IEEE, 0.5, 4.0}, {RECIPSQRT_IEEE, -inf, sign}, {RECIPSQRT_IEEE, 0, inf}, {RECIPSQRT_IEEE, nan, -inf},
    {RECIPSQRT_CLAMPED, largest, 0}, {RECIPSQRT_FF, 0, 0}, {SQRT_IEEE, std::numbers::sqrt2, 2.0}, {SQRT_IEEE, nan, -1.0},
    {MAX_DX10, 0, sign, 0}, {MAX_DX10, 0, 0, sign}, {MIN_DX10, sign, sign, 0}, {MIN_DX10, sign, 0, sign | denormal},
    {FRACT, 0x1.fffffep-1, -0x1p-30}, {FLT_TO_INT_FLOOR, sign, nan}, {FLT_TO_INT_FLOOR, INT32_MAX, other_nan},
    {OFFSET_TO_FLT, -0.5, 8}, {OFFSET_TO_FLT, 0.4375, 0x17},
    {KILLE, 1.0, 0, sign}, {KILLGT, 0, 1.0, 1.0}, {KILLGE, 1.0, 1.0, 1.0}, {KILLNE, 1.0, nan, nan}, {KILLE_INT, 0, 0, sign},
    {KILLGT_INT, 1.0, 1, -1}, {KILLGE_INT, 0, -1, 1}, {KILLNE_INT, 1.0, 1, 2}, {KILLGT_UINT, 0, 1, -1}, {KILLGE_UINT, 1.0, -1, 1},
    {PRED_SETE_PUSH, 0, 0, 0}, {PRED_SETE_PUSH, 3.0, 2.0, 0}, {PRED_SETGT_PUSH, 1.0, 0, 0}, {PRED_SETGE_PUSH, 0, 0, sign},
    {PRED_SETNE_PUSH, 0, 0, 2.0}, {PRED_SETE_PUSH_INT, 1.0, 0, sign}, {PRED_SETGT_PUSH_INT, 0, 0, 1}, {PRED_SETGE_PUSH_INT, 1.0, 0, -1},
    {PRED_SETNE_PUSH_INT, 0, 0, 1}, {PRED_SETLT_PUSH_INT, 0, 0, -1}, {PRED_SETLE_PUSH_INT, 1.0, 0, 1},
    {PRED_SET_INV, 0, 1.0}, {PRED_SET_INV, 1.0, 0}, {PRED_SET_INV, 2.0, 2.0}, {PRED_SET_POP, 2.0, 3.0, 1.0}, {PRED_SET_POP, 0, 1.0, 2.0},
    {PRED_SET_CLR, largest}, {PRED_SET_RESTORE, 2.0, 2.0},
    {SIN, 1.0, 0.25}, {SIN, 0, 300.25}, {COS, -1.0, -0.5}, {COS, 1.0, 300.5}, {SIN, nan, nan},
};
// clang-format on

TEST(Meaning, SingleSlotOpcodes) {
  // A double anywhere in the kernel has floats flushed by steps instead of by the host.
  for (const bool with_doubles : {false, true}) {
    isa::Code clauses;
    std::vector<Quad> in;
    for (const Case& each : cases) {
      clauses.push_back(clause({bundle({on_operands(each.op)})}));
      in.insert(in.end(), {{each.a.value}, {each.b.value}, {each.c.value}});
    }
    if (with_doubles) clauses[0].bundles.push_back(bundle({alu(SQRT_64, 8, x)}));
    for (const Engine& engine :
         {Engine{}, Engine{Tiering::interpreter, "baseline"}, Engine{Tiering::jit}}) {
      const std::vector<Quad> out = evaluate(engine, clauses, in, 1);
      for (std::size_t i = 0; i < out.size(); ++i)
        EXPECT_EQ(out[i][0], cases[i].expected.value)
            << info(cases[i].op).name << " of " << std::hex << cases[i].a.value << ", "
            << engine.name();
    }
  }
}

std::uint32_t low(double value) { return std::bit_cast<std::uint64_t>(value); }
std::uint32_t high(double value) { return std::bit_cast<std::uint64_t>(value) >> 32; }
Quad quad(Bits a, Bits b = {}, Bits c = {}, Bits d = {}) {
  return {a.value, b.value, c.value, d.value};
}
Quad operand(double value) { return {high(value), low(value)}; }
Quad wide_operand(double value) { return {high(value), high(value), high(value), low(value)}; }
Quad result(double value) { return {low(value), high(value), low(value), high(value)}; }

TEST(Meaning, OpcodesOfSeveralSlots) {
  struct WideCase {
    std::vector<AluOp> ops; ///< From x on; the last fills the opcode's other slots.
    Quad expected, a, b, c;
  };
  const double third = 1.0 / 3, tiny = 0x1.8p-1070;
  const Quad counting = quad(1.0, 2.0, 3.0, 4.0), yes = quad(-1, -1), no{};
  const WideCase wide_cases[] = {
      {{ADD_64}, result(third + 1), operand(third), operand(1)},
      {{ADD_64}, result(2 * tiny), operand(tiny), operand(tiny)},
      {{ADD_64}, quad(0, 0xFFF80000), operand(inf), operand(-inf)},
      {{MUL_64}, result(third * 5), wide_operand(third), wide_operand(5)},
      {{FMA_64}, result(-0x1p-54), wide_operand(third), wide_operand(3), wide_operand(-1)},
      {{MAX_64}, result(third), operand(third), operand(NAN)},
      {{MIN_64}, result(-third), operand(third), operand(-third)},
      {{MAX_64}, result(0), operand(-0.), operand(0)},
      {{MIN_64}, result(-0.), operand(-0.), operand(0)},
      {{FRACT_64}, result(0x1.fffffffffffffp-1), operand(-0x1p-60)},
      {{FLT_TO_UINT4},
       quad(0x04030201, 0x04030201, 0x04030201, 0x04030201),
       quad(1.5, 258.0, 3.0, 4.0)},
      {{SAD_ACCUM_PREV_UINT, SAD_ACCUM_UINT},
       quad(115, 112),
       quad(0x0102, 20),
       quad(0, 8),
       quad(0, 100)},
      {{FRACT_64}, result(1 - third), operand(-third)},
      {{LDEXP_64}, result(std::ldexp(third, -1060)), operand(third), quad(-1060, -1060)},
      {{LDEXP_64}, result(0x1.8p1020), operand(tiny), quad(2090, 2090)},
      {{FREXP_64}, quad(0, -1069, 0, high(-0.75)), operand(-tiny)},
      {{FREXP_64}, quad(0, -1, 0, 0xFFF80000), operand(inf)},
      {{CNDNE_64}, result(third), operand(tiny), operand(third), operand(2)},
      {{SETE_64}, no, operand(tiny), operand(0)},
      {{SETNE_64}, yes, operand(NAN), operand(NAN)},
      {{SETGT_64}, yes, operand(third), operand(0.3333333333)},
      {{SETGE_64}, yes, operand(third), operand(third)},
      {{PRED_SETGT_64}, yes, operand(third), operand(third)},
      {{PRED_SETGE_64}, no, operand(third), operand(third)},
      {{PRED_SETE_64}, no, operand(third), operand(third)},
      {{FLT64_TO_FLT32}, quad(third), operand(third)},
      {{FLT64_TO_FLT32}, no, operand(0x1p-130)},
      {{FLT32_TO_FLT64}, result(float(third)), quad(third)},
      {{FLT32_TO_FLT64}, quad(0xA0000000, 0x7FF02468), quad(other_nan)},
      {{FLT32_TO_FLT64}, quad(0, 0xFFF80000), quad(nan)},
      {{FLT64_TO_FLT32}, quad(0x7FC00000), quad(0x7FF01234, 5)},
      {{FLT64_TO_FLT32}, quad(0xFFC00000), quad(0xFFF81234, 5)},
      {{LDEXP_64}, quad(5, 0x7FF01234), quad(0x7FF01234, 5), quad(3, 3)},
      {{FREXP_64}, quad(0, -1, 5, 0x7FF01234), quad(0x7FF01234, 5)},
      {{FRACT_64}, quad(0, 0xFFF80000), quad(0x7FF01234, 5)},
      {{CNDNE_64}, quad(5, 0x7FF01234), operand(1), quad(0x7FF01234, 5), operand(NAN)},
      {{MAX_64}, quad(5, 0x7FF01234), operand(NAN), quad(0x7FF01234, 5)},
      {{MIN_64}, quad(5, 0x7FF01234), operand(NAN), quad(0x7FF01234, 5)},
      {{RECIP_64}, quad(high(third)), quad(high(3))},
      {{RECIP_CLAMPED_64}, quad(0x7FEFFFFF), no},
      {{SQRT_64}, quad(high(std::sqrt(third))), quad(high(third)), quad(low(third))},
      {{RECIPSQRT_64}, quad(high(0.5)), quad(high(4))},
      {{RECIPSQRT_CLAMPED_64}, quad(0x7FEFFFFF), no},
      {{DOT4}, quad(29.0, 29.0, 29.0, 29.0), quad(0, 2.0, 3.0, 4.0), quad(inf, 2.0, 3.0, 4.0)},
      {{DOT4_IEEE}, quad(30.0, 30.0, 30.0, 30.0), counting, counting},
      {{MAX4}, quad(4.0, 4.0, 4.0, 4.0), counting},
      {{CUBE}, quad(-2.0, -1.0, -6.0, 5.0), quad(-3.0, -3.0, 1.0, 2.0), quad(2.0, 1.0, -3.0, -3.0)},
      {{DOT, DOT_IEEE, MUL}, quad(14.0, 13.0, 9.0), counting, counting},
      {{MUL_PREV, ADD_PREV, ADD, ADD}, quad(6.0, 10.0, 6.0, 8.0), counting, counting},
      {{MULADD_PREV, MUL_IEEE_PREV, ADD, ADD}, quad(7.0, 16.0, 6.0, 8.0), counting, counting},
      {{MULADD_IEEE_PREV, MOV, MOV}, quad(4.0, 2.0, 3.0), counting, counting},
      {{BCNT_ACCUM_PREV_INT, BCNT_INT}, quad(5, 3), quad(3, 7)},
  };
  for (const Engine& engine : both_engines()) {
    for (const WideCase& each : wide_cases) {
      std::vector<isa::AluInstruction> slots;
      for (std::size_t i = 0; i < std::max<std::size_t>(each.ops.size(), info(each.ops[0]).slots);
           ++i)
        slots.push_back(on_operands(each.ops[std::min(i, each.ops.size() - 1)], i));
      const Quad out = evaluate(engine, {clause({bundle(slots)})}, {each.a, each.b, each.c}, 1)[0];
      for (std::size_t i = 0; i < slots.size(); ++i)
        EXPECT_EQ(out[i], each.expected[i])
            << info(each.ops[0]).name << ", slot " << i << ", " << engine.name();
    }
  }
}

TEST(Meaning, ModifiersModesAndForwarding) {
  const auto add = [](auto edit) { return clause({bundle({with(on_operands(ADD), edit)})}); };
  const auto in_mode = [](std::uint16_t mode, AluOp op) {
    return clause({bundle({on_operands(op), alu(SET_MODE, 0, y, {source(mode), source(0)})})});
  };
  const auto predicated = [](isa::PredicateSelect when, isa::AluSource from) {
    return with(alu(MOV, 5, x, {from}), [&](auto& in) { in.predicate = when; });
  };
  const std::tuple<isa::CfInstruction, Bits, Bits, Bits> clause_cases[] = {
      {add([](auto& in) { in.sources[0].absolute = in.sources[0].negate = true; }), -1.0, -3.0,
       2.0},
      {add([](auto& in) { in.scale = isa::OutputScale::half; }), 2.5, 3.0, 2.0},
      {add([](auto& in) { in.scale = isa::OutputScale::times4, in.clamp = true; }), 1.0, 0.25,
       0.25},
      {in_mode(1, ADD), 0x1.000002p0, 1.0, 0x1p-30},
      {in_mode(2, ADD), -0x1.000002p0, -1.0, -0x1p-30},
      {in_mode(3, INT_TO_FLT), 0x1.fffffep30, INT32_MAX, 0},
      {in_mode(12, ADD), denormal + 1, denormal, 1},
      {clause({bundle({alu(NOP, 0, x), on_operands(FLT_TO_INT)})}), 3, 3.75, 0},
      // All reads come before all writes.
      {clause({bundle({alu(MOV, 2, x, {source(3)}), alu(MOV, 3, x, {source(2)})}),
               bundle({on_operands(SUB_INT)})}),
       4, 3, 7},
      {clause({bundle({alu(NOT_INT, 5, x, {source(2)}), alu(MOV, 5, x, {source(3)})}),
               bundle({alu(SUB_INT, 5, x, {source(5), source(isa::sel::previous_vector)})})}),
       8, 0, 7},
      {clause({bundle({with(alu(PRED_SETE_INT, 8, x, {source(2), source(3)}),
                            [](auto& in) { in.update_predicate = true; })}),
               bundle({predicated(isa::PredicateSelect::when_clear, source(3))}),
               bundle({predicated(isa::PredicateSelect::when_set, source(2))})}),
       7, 3, 7},
  };
  for (const Engine& engine : both_engines())
    for (const auto& [cf, expected, a, b] : clause_cases)
      EXPECT_EQ(evaluate(engine, {cf}, {quad(a), quad(b), {}}, 1)[0][0], expected.value)
          << std::hex << a.value << ", " << engine.name();
}

TEST(Meaning, TheMaskedCountsGiveTheLaneNumber) {
  const isa::AluSource ones{isa::sel::int_minus_one};
  const auto out = evaluate({},
                            {clause({bundle({alu(MBCNT_32LO_ACCUM_PREV_INT, 5, x, {ones}),
                                             alu(MBCNT_32HI_INT, 5, y, {ones})})})},
                            std::vector<Quad>(192), 64);
  for (unsigned lane = 0; lane < 64; ++lane)
    EXPECT_EQ(out[lane][0], lane);
}

TEST(Meaning, TranscendentalsAreAccurate) {
  constexpr double turn = 2 * std::numbers::pi;
  const std::tuple<AluOp, double (*)(double), float, float, double> functions[] = {
      {EXP_IEEE, std::exp2, 0x1p-20F, 127, 1},
      {EXP_IEEE, std::exp2, -0x1p-20F, -125, 1},
      {LOG_IEEE, std::log2, 0.25F, 4, 1},
      {LOG_IEEE, std::log2, 0x1p-126F, largest, 1},
      {RECIPSQRT_IEEE, [](double a) { return 1 / std::sqrt(a); }, 0x1p-126F, largest, 1},
      {SIN, [](double a) { return std::sin(turn * a); }, 0x1p-10F, 3.3F, 2},
      {COS, [](double a) { return std::cos(turn * a); }, -0x1p-10F, -3.3F, 2},
  };
  constexpr std::uint32_t samples = 1 << 17;
  for (const auto& [op, reference, first, last, bound] : functions) {
    const std::uint32_t start = Bits(first).value,
                        step = ((Bits(last).value - start) / samples - 1) | 1;
    std::vector<Quad> in(std::size_t{3} * samples);
    for (std::size_t i = 0; i < samples; ++i)
      in[3 * i][0] = start + i * step;
    const std::vector<Quad> out = evaluate({}, {clause({bundle({on_operands(op)})})}, in, samples);
    double worst = 0;
    for (std::size_t i = 0; i < samples; ++i) {
      const double exact = reference(std::bit_cast<float>(in[3 * i][0]));
      if (std::abs(exact) < 1e-12 && op >= SIN) continue; // The reference misses the exact zeros.
      const double error = std::abs(std::bit_cast<float>(out[i][0]) - exact);
      if (error != 0) worst = std::max(worst, std::ldexp(error, 23 - std::ilogb(exact)));
    }
    EXPECT_LT(worst, bound) << info(op).name << ", in ulps";
  }
}

} // namespace
} // namespace taiga::device::testing
