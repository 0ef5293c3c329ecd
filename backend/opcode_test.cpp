#include "backend/testing/bench.h"

#include <algorithm>
#include <cmath>
#include <fmt/format.h>
#include <gtest/gtest.h>
#include <set>
#include <span>

namespace taiga::backend::testing {
namespace {

/// A lane, written as whichever type it is meant to have.
struct Lane {
  std::uint32_t word = 0;
  Lane() = default;
  Lane(int value) : word(value) {}
  Lane(unsigned value) : word(value) {}
  Lane(float value) : word(bits(value)) {}
};

struct Vector {
  std::array<Lane, 4> lanes{};
  Vector() = default;
  Vector(Lane x, Lane y, Lane z, Lane w) : lanes{x, y, z, w} {}
  Vector(Lane all) : lanes{all, all, all, all} {}
  explicit Vector(std::uint64_t pair)
      : Vector(unsigned(pair), unsigned(pair >> 32), unsigned(pair), unsigned(pair >> 32)) {}
};

Vector wide(std::uint64_t value) { return Vector(value); }
Vector real(double value) { return Vector(std::bit_cast<std::uint64_t>(value)); }
Vector all(Lane value) { return {value}; }

/// The statements find their inputs in r1 to r4, and leave the result in r0, which starts as r4.
struct Case {
  std::string_view statements;
  Vector expected;
  std::array<Vector, 4> inputs;
  float tolerance = 0;
};

constexpr float inf = INFINITY, nan = NAN, most = 0x1.fffffep127F, pi = 3.14159265F;
constexpr int yes = -1;
const Vector halves{-1.5F, -0.5F, 0.5F, 2.5F}, counts{1, 2, 3, 4}, ramp{1.F, 2.F, 3.F, 4.F};
const Vector signs{-1, 5, 0, INT32_MIN}, others{1, 5, -1, 1};
const Vector ordered{1.F, 2.F, 3.F, nan};
const Vector fields{0x12345678, 0x87654321U, -1, 0};

const Case arithmetic[] = {
    {"mov r0, r1", {1, 0x7F800001, 0x80000001U, -1}, {{{1, 0x7F800001, 0x80000001U, -1}}}},
    {"mov r0.x_01, r1.wzyx", {4, 7, 0.F, 1.F}, {counts, {}, {}, all(7)}},
    {"mov r0.yw, r1.zx", {7, 3, 7, 1}, {counts, {}, {}, all(7)}},
    {"mov r0, r1.y01x_neg(xz)", {-2.F, 0.F, -1.F, 1.F}, {ramp}},
    {"mov r0, r1_abs_neg(w)", {1.5F, .5F, .5F, -2.5F}, {halves}},
    {"mov r0, r1_invert", {0.F, -1.F, -2.F, -3.F}, {ramp}},
    {"mov r0, r1_bx2", {1.F, 3.F, 5.F, 7.F}, {ramp}},
    {"mov r0, r1_sign", {-1.F, 0.F, 1.F, 1.F}, {{{-3.F, 0.F, .1F, inf}}}},
    {"mov r0, r1_divcomp(w)", {.25F, .5F, .75F, 4.F}, {ramp}},
    {"mov_x4 r0, r1", {4.F, 8.F, 12.F, 16.F}, {ramp}},
    {"add_d8_sat r0, r1, r1", {0.F, .25F, 1.F, 0.F}, {{{-1.F, 1.F, 9.F, nan}}}},
    {"iadd r0, r1, r2_neg(xz)", {0, 4, 0, 8}, {counts, counts}},
    {"iadd r0, r1_abs, r2", {INT32_MAX, 5, 0, 0}, {signs}},
    {"abs r0, r1", {1.5F, .5F, .5F, 2.5F}, {halves}},
    {"flr r0, r1", {-2.F, -1.F, 0.F, 2.F}, {halves}},
    {"round_neginf r0, r1", {-2.F, -1.F, 0.F, 2.F}, {halves}},
    {"round_plusinf r0, r1", {-1.F, -0.F, 1.F, 3.F}, {halves}},
    {"round_z r0, r1", {-1.F, -0.F, 0.F, 2.F}, {halves}},
    {"round_nearest r0, r1", {-2.F, -0.F, 0.F, 2.F}, {halves}},
    {"rnd r0, r1", {-1.F, 0.F, 1.F, 3.F}, {halves}},
    {"frc r0, r1", {.75F, 0.F, .25F, 0.F}, {{{-1.25F, 3.F, 2.25F, 1e20F}}}},
    {"sgn r0, r1", {-1.F, 0.F, 1.F, -1.F}, {{{-3.F, 0.F, .1F, -inf}}}},
    {"pireduce r0, r1",
     {1.F, 4 - 2 * pi, 7 - 2 * pi, 2 * pi - 4},
     {{{1.F, 4.F, 7.F, -4.F}}},
     1e-5F},
    {"sqrt_vec r0, r1", {2.F, 0.F, nan, inf}, {{{4.F, 0.F, -1.F, inf}}}},
    {"rsq_vec r0, r1", {.5F, inf, nan, 0.F}, {{{4.F, 0.F, -1.F, inf}}}},
    {"exp_vec r0, r1", {8.F, 1.F, 0.F, inf}, {{{3.F, 0.F, -inf, 200.F}}}},
    {"log_vec r0, r1", {3.F, 0.F, -inf, nan}, {{{8.F, 1.F, 0.F, -1.F}}}},
    {"sin_vec r0, r1", {0.F, .841471F, -.9092974F, -.5063656F}, {{{0.F, 1.F, -2.F, 100.F}}}, 1e-4F},
    {"cos_vec r0, r1", {1.F, .5403023F, -.4161468F, .8623189F}, {{{0.F, 1.F, -2.F, 100.F}}}, 1e-4F},
    {"add r0, r1, r2",
     {3.F, nan, 0.F, inf},
     {{{1.F, inf, 1e-40F, most}, {2.F, -inf, 1e-40F, most}}}},
    {"sub r0, r1, r2", {2.5F, 2.5F, 2.5F, 1.5F}, {ramp, halves}},
    {"mod r0, r1, r2", {1.F, -1.F, 7.F, .5F}, {{{7.F, -7.F, 7.F, 2.5F}, {2.F, 2.F, 0.F, -1.F}}}},
    {"mod r0, r1, r2", {0.F, 0.F, 0.F, 3.F}, {{{41.F, 82.F, -47.F, 3.F}, {41.F, 41.F, 47.F, inf}}}},
    {"min_ieee r0, r1, r2", all(-0.F), {{{0.F, -0.F, -0.F, 0.F}, {-0.F, 0.F, -0.F, -1e-40F}}}},
    {"cmov r0, r1, r2", {7, 7, 3, 4}, {{{0.F, -0.F, 1.F, nan}, counts, {}, all(7)}}},
    {"mul r0, r1, r2", {6.F, 0.F, 0.F, inf}, {{{2.F, 0.F, nan, inf}, {3.F, inf, 0.F, 1.F}}}},
    {"mul_ieee r0, r1, r2", {6.F, nan, nan, inf}, {{{2.F, 0.F, nan, inf}, {3.F, inf, 0.F, 1.F}}}},
    {"min r0, r1, r2", {1.F, 2.F, 2.F, 2.F}, {ordered, all(2.F)}},
    {"max_ieee r0, r2, r1", {2.F, 2.F, 3.F, 2.F}, {ordered, all(2.F)}},
    {"mad r0, r1, r2, r3", {1.F, 2.F, 3.F, 4.F}, {all(0.F), all(inf), ramp}},
    {"mad_ieee r0, r1, r1, r2", all(0x1p-11F), {all(0x1.001p0F), all(-1.F)}},
    {"fma r0, r1, r1, r2", all(0x1.0008p-11F), {all(0x1.001p0F), all(-1.F)}},
    {"clamp r0, r1, r2, r3", {1.5F, 2.F, 2.5F, 1.5F}, {ordered, all(1.5F), all(2.5F)}},
    {"lrp r0, r1, r2, r3", {6.25F, 6.5F, 6.75F, 7.F}, {all(.25F), ramp, all(8.F)}},
    {"cmov_logical r0, r1, r2, r3", {1, 2, 9, 4}, {signs, counts, all(9)}},
    {"div r0, r1, r2", {.5F, most, -most, 0.F}, {{{1.F, 1.F, -1.F, 1.F}, {2.F, 0.F, 0.F, inf}}}},
    {"div_zeroop(infinity) r0, r1, r2",
     {inf, -inf, nan, 2.F},
     {{{1.F, -1.F, 0.F, 8.F}, {0.F, 0.F, 0.F, 4.F}}}},
    {"div_zeroop(zero) r0, r1, r2", all(0.F), {ramp}},
    {"eq r0, r1, r2", {0, yes, 0, 0}, {ordered, all(2.F)}},
    {"ne r0, r1, r2", {yes, 0, yes, yes}, {ordered, all(2.F)}},
    {"lt r0, r1, r2", {yes, 0, 0, 0}, {ordered, all(2.F)}},
    {"ge r0, r1, r2", {0, yes, yes, 0}, {ordered, all(2.F)}},
    {"set_relop(le) r0, r1, r2", {1.F, 1.F, 0.F, 0.F}, {ordered, all(2.F)}},
    {"cmp_relop(gt)_cmpval(-0.5) r0, r1, r2, r3", {9, 9, 3, 4}, {halves, counts, all(9)}},
    {"dp2 r0, r1, r1", all(5.F), {ramp}},
    {"dp3 r0, r1, r1", all(14.F), {ramp}},
    {"dp4_ieee r0, r1, r1", all(30.F), {ramp}},
    {"rcp r0, r1", all(.25F), {ramp}},
    {"rcp r0, r1", all(most), {}},
    {"rsq r0, r1", all(.5F), {ramp}},
    {"rsq_zeroop(infinity) r0, r1", all(inf), {}},
    {"log r0, r1", all(2.F), {ramp}},
    {"log r0, r1", all(-most), {}},
    {"ln r0, r1", all(1.3862944F), {ramp}, 1e-6F},
    {"ln_zeroop(zero) r0, r1", all(0.F), {}},
    {"sqrt r0, r1", all(2.F), {ramp}},
    {"exp r0, r1", all(16.F), {ramp}},
    {"exn r0, r1.x", all(2.7182818F), {ramp}, 1e-6F},
    {"sin r0, r1.x", all(.841471F), {ramp}, 1e-5F},
    {"cos r0, r1.y", all(-.4161468F), {ramp}, 1e-5F},
    {"tan r0, r1.x", all(1.5574077F), {ramp}, 1e-5F},
    {"asin r0.x, r1.x\nasin r0.y, r1.y\nasin r0.zw, r1.z",
     {.5235988F, -pi / 2, 0.F, 0.F},
     {{{.5F, -1.F, 0.F, 0.F}}},
     1e-6F},
    {"acos r0, r1", all(2.0943951F), {all(-.5F)}, 1e-6F},
    {"atan r0.x, r1.x\natan r0.y, r1.y\natan r0.zw, r1.z",
     {.4636476F, -1.3258177F, pi / 2, pi / 2},
     {{{.5F, -4.F, inf, 0.F}}},
     1e-6F},
    {"sincos r0.xy, r1.x", {.5403023F, .841471F, 0.F, 0.F}, {ramp}, 1e-5F},
    {"pow r0, r1, r2", all(8.F), {ramp, all(1.5F)}, 1e-5F},

    {"inegate r0, r1", {1, -5, 0, INT32_MIN}, {signs}},
    {"inot r0, r1", {0, -6, -1, INT32_MAX}, {signs}},
    {"icbits r0, r1", {32, 2, 0, 1}, {signs}},
    {"ubit_reverse r0, r1", {-1, 0xA0000000U, 0, 1}, {signs}},
    {"ffb_lo r0, r1", {0, 0, -1, 31}, {signs}},
    {"ffb_hi r0, r1", {0, 29, -1, 0}, {signs}},
    {"ffb_shi r0, r1", {-1, 29, -1, 1}, {signs}},
    {"iadd r0, r1, r2", {0, 10, -1, INT32_MIN + 1}, {signs, others}},
    {"isub r0, r1, r2", {-2, 0, 1, INT32_MAX}, {signs, others}},
    {"imul r0, r1, r1", {1, 25, 0, 0}, {signs}},
    {"umul r0, r1, r2", {-1, 25, 0, INT32_MIN}, {signs, others}},
    {"imul_high r0, r1, r1", {0, 0, 0, 0x40000000}, {signs}},
    {"umul_high r0, r1, r1", {-2, 0, 0, 0x40000000}, {signs}},
    {"umul24 r0, r1, r1", {0xFE000001U, 25, 0, 0}, {signs}},
    {"umul24_high r0, r1, r1", {0xFFFF, 0, 0, 0}, {signs}},
    {"udiv r0, r1, r2", {0x55555555, 1, -1, 0}, {signs, {3, 5, 0, -1}}},
    {"umod r0, r1, r2", {3, 0, -1, INT32_MIN}, {signs, {7, 5, 0, -1}}},
    {"iand r0, r1, r2", {1, 5, 0, 0}, {signs, others}},
    {"ior r0, r1, r2", {-1, 5, -1, INT32_MIN + 1}, {signs, others}},
    {"ixor r0, r1, r2", {-2, 0, -1, INT32_MIN + 1}, {signs, others}},
    {"ishl r0, r1, r2", {1, 2, INT32_MIN, 2}, {all(1), {0, 1, 31, 33}}},
    {"ishr r0, r1, r2", {-8, -4, -1, -4}, {all(-8), {0, 1, 31, 33}}},
    {"ushr r0, r1, r2", {-8, 0x7FFFFFFC, 1, 0x7FFFFFFC}, {all(-8), {0, 1, 31, 33}}},
    {"imin r0, r1, r2", {-1, 5, -1, INT32_MIN}, {signs, others}},
    {"imax r0, r1, r2", {1, 5, 0, 1}, {signs, others}},
    {"umin r0, r1, r2", {1, 5, 0, 1}, {signs, others}},
    {"umax r0, r1, r2", {-1, 5, -1, INT32_MIN}, {signs, others}},
    {"ieq r0, r1, r2", {0, yes, 0, 0}, {signs, others}},
    {"ine r0, r1, r2", {yes, 0, yes, yes}, {signs, others}},
    {"ilt r0, r1, r2", {yes, 0, 0, yes}, {signs, others}},
    {"ige r0, r1, r2", {0, yes, yes, 0}, {signs, others}},
    {"ult r0, r1, r2", {0, 0, yes, 0}, {signs, others}},
    {"uge r0, r1, r2", {yes, yes, 0, yes}, {signs, others}},
    {"icarry r0, r1, r2", {1, 0, 0, 0}, {signs, others}},
    {"iborrow r0, r1, r2", {0, 0, 1, 0}, {signs, others}},
    {"bfm r0, r1, r2", {0xF0, 0, 0xFFFFFFFEU, 1}, {{{4, 0, 31, 33}, {4, 9, 1, 32}}}},
    {"imad r0, r1, r2, r3", {0, 27, 3, INT32_MIN + 4}, {signs, others, counts}},
    {"umad r0, r1, r1, r2", {2, 27, 3, 4}, {signs, counts}},
    {"umad24 r0, r1, r1, r2", {0xFE000002U, 27, 3, 4}, {signs, counts}},
    {"ibit_extract r0, r1, r2, r3", {-8, -121, 0, 0}, {{{4, 16, 0, 4}, {0, 24, 3, 0}, fields}}},
    {"ubit_extract r0, r1, r2, r3", {0x67, 0x87, 0, 0}, {{{8, 16, 32, 4}, {4, 24, 3, 0}, fields}}},
    {"bitalign r0, r1, r2, r3",
     {0xABCD0000U, 0x8ABCD000U, 0x2468ACF1, 0x78ABCD00},
     {all(0x12345678), all(0xABCD0000U), {0, 4, 31, 40}}},
    {"bytealign r0, r1, r2, r3",
     {0x78ABCD00, 0x5678ABCD, 0x345678AB, 0xABCD0000U},
     {all(0x12345678), all(0xABCD0000U), counts}},
    {"sad r0, r1, r2, r3", {260, 261, 262, 263}, {all(0x00FF0103), all(0x01000201), counts}},
    {"sadhi r0, r1, r2, r3", {0x30001, 0x30002, 0x30003, 0x30004}, {all(0x0201), {}, counts}},
    {"sad4 r0, r1, r2, r3", all(110), {counts, {}, all(100)}},
    {"u4lerp r0, r1, r2, r3",
     {0xFF000101U, 0xFF000202U, 0xFF000101U, 0xFF000101U},
     {all(0xFF000101U), all(0xFF000202U), {0, 0x0101, 0, 2}}},
    {"bfi r0, r1, r2, r3",
     {0x1234FFFF, 0x8765FFFFU, -1, 0xFFFF},
     {all(0xFFFF0000U), fields, all(-1)}},
    {"ubit_insert r0, r1, r2, r3, r4",
     {0x12345FF8, 0xF7654321U, -1, 0},
     {{{8, 8, 0, 0}, {4, 28, 0, 5}, all(-1), fields}}},

    {"ftoi r0, r1", {-1, 2, 0, INT32_MAX}, {{{-1.9F, 2.9F, nan, 1e20F}}}},
    {"ftou r0, r1", {0, 2, 0xC0000000U, -1}, {{{-1.9F, 2.9F, 0x3p30F, inf}}}},
    {"ftoi_flr r0, r1", {-2, -1, 0, 2}, {halves}},
    {"ftoi_rpi r0, r1", {-1, 0, 1, 3}, {halves}},
    {"f2f16 r0, r1", {0x3C00, 0xBC00, 0x7BFF, 0x7C00}, {{{1.0009F, -1.0009F, 1e9F, inf}}}},
    {"f2f16_near r0, r1", {0x3C01, 0x3C00, 0x7C00, 1}, {{{1.0009F, 0x1.002p0F, 1e9F, 0x1p-24F}}}},
    {"f2f16_near r0, r1",
     {0x3C02, 0x7BFF, 0xFC00, 0x8000},
     {{{0x1.006p0F, 65519.F, -65520.F, -0x1p-25F}}}},
    {"f2f16_near r0, r1", {0x7C00, 0, 0x7E00, 0x3C01}, {{{inf, 0.F, nan, 0x1.004p0F}}}},
    {"f2f16_neg_inf r0, r1",
     {0x3C00, 0xBC01, 0x7BFF, 0x8001},
     {{{1.0009F, -1.0001F, 1e9F, -1e-20F}}}},
    {"f2f16_plus_inf r0, r1", {0x3C01, 0xBC00, 0xFBFF, 1}, {{{1.0001F, -1.0009F, -1e9F, 1e-20F}}}},
    {"itof r0, r1", {-1.F, 5.F, 0.F, -0x1p31F}, {signs}},
    {"utof r0, r1", {0x1p32F, 5.F, 0.F, 0x1p31F}, {signs}},
    {"f162f r0, r1", {1.F, -2.F, 0x1p-24F, inf}, {{{0x3C00, 0xC000, 1, 0x7C00}}}},
    {"unpack0 r0, r1", {120.F, 33.F, 255.F, 0.F}, {fields}},
    {"unpack1 r0, r1", {86.F, 67.F, 255.F, 0.F}, {fields}},
    {"unpack2 r0, r1", {52.F, 101.F, 255.F, 0.F}, {fields}},
    {"unpack3 r0, r1", {18.F, 135.F, 255.F, 0.F}, {fields}},
    {"f_2_u4 r0, r1", all(0xFF030201U), {{{1.F, 2.F, 3.F, 300.F}}}},
    {"f2d r0, r1.y", real(2), {ramp}},
    {"invariant_move r0, r1", counts, {counts}},
    {"ffb(lo) r0.xy, r1\nffb(hi) r0.zw, r1", {0, 1, 30, 29}, {counts}},
    {"imul24 r0, r1, r2", {-3, 6, 0, 0}, {{{0xFFFFFF, 0x7F000002, 0, 0}, all(3)}}},
    {"imul24_high r0, r1, r2", {0x4000, -1, 0, 0}, {{{0x800000, 1, 0, 0}, all(0x800000)}}},
    {"imad24 r0, r1, r1, r2", counts, {all(0xFFFFFF), {0, 1, 2, 3}}},
    {"dp2add r0, r1, r1, r2", all(5.5F), {ramp, halves}},
    {"crs r0, r1, r2", {-3.F, 6.F, -3.F, 7}, {ramp, {4.F, 5.F, 6.F, 0}, {}, all(7)}},
    {"len r0, r1", all(5.F), {{{1.F, 2.F, 2.F, -4.F}}}, 1e-6F},
    {"dist r0, r1, r2", all(5.F), {ramp, {0.F, 0.F, 1.F, 8.F}}, 1e-6F},
    {"nrm r0, r1", {.6F, 0.F, .8F, 2.F}, {{{3.F, 0.F, 4.F, 10.F}}}, 1e-6F},
    {"nrm_nrm4 r0, r1", {.2F, .4F, .4F, .8F}, {{{1.F, 2.F, 2.F, 4.F}}}, 1e-6F},
    {"nrm_nrm3_zeroop(zero) r0, r1", all(0), {{{0, 0, 0, 1.F}}}},
    {"dst r0, r1, r2", {1.F, -1.F, 3.F, 2.5F}, {ramp, halves}},
    {"faceforward r0, r1, r1_neg(xyzw), r2", {1.5F, .5F, -.5F, -2.5F}, {ramp, halves}},
    {"reflect r0, r1, r2", {1.F, -2.F, 3.F, 4.F}, {ramp, {0, 1.F, 0, 0}}},
    {"reflect_normalize r0, r1, r2", {4.F, -8.F, 12.F, 16.F}, {ramp, {0, 2.F, 0, 0}}},
    {"lit r0, r1", {1.F, 1.F, 16.F, 1.F}, {ramp}, 1e-5F},
    {"lit r0, r1_neg(x)", {1.F, 0, 0, 1.F}, {ramp}},
    {"expp r0, r1", {4.F, .5F, 5.656854F, 1.F}, {halves}, 1e-5F},
    {"logp r0, r1", {1.F, 1.25F, 1.321928F, 1.F}, {halves}, 1e-5F},
    {"dxsincos r0.xy, r1, r2, r2", {.5403023F, .841471F, 0, 0}, {all(1.F)}, 1e-5F},
    {"det r0, r1",
     all(72.F),
     {ramp, {5.F, 6.F, 7.F, 8.F}, {2.F, 6.F, 4.F, 8.F}, {3.F, 1.F, 1.F, 2.F}}},
    {"transpose r1, r1\nmov r0, r2",
     {2, 6, 10, 14},
     {counts, {5, 6, 7, 8}, {9, 10, 11, 12}, {13, 14, 15, 16}}},
    {"mmul_matrix(4x3) r0, r1, r1", {30.F, 9.F, 10.F, 7}, {ramp, halves, all(1.F), all(7)}},
    {"mmul_matrix(3x2) r0, r1, cb0[1]", {-1.F, 6.F, 7, 7}, {ramp, halves, all(1.F), all(7)}},
    {"f2d r0, r1", real(0), {all(1e-40F)}},
    {"d2f r0, r1", all(0x1.000002p0F), {real(0x1.0000011p0)}},

    {"dmov r0, r1_neg(y)", real(-.1), {real(.1)}},
    {"dfrac r0, r1", real(.75), {real(-1.25)}},
    {"dsqrt r0, r1", real(0x1.6a09e667f3bcdp0), {real(2)}},
    {"dfrexp r0, r1", {0, -1072, 0, 0xBFE80000U}, {real(-0x3p-1074)}},
    {"drcp r0, r1", real(.25), {real(4)}},
    {"drcp r0, r1", real(0x1.fffffffffffffp1023), {}},
    {"drsq_zeroop(infinity) r0, r1", real(.5), {real(4)}},
    {"dadd r0, r1, r2_neg(yw)", real(0x1p-1074), {real(0x3p-1074), real(0x2p-1074)}},
    {"dmul r0, r1_abs, r2", real(.30000000000000004), {real(-.1), real(3)}},
    {"ddiv r0, r1, r2", real(0x1.5555555555555p-2), {real(1), real(3)}},
    {"ddiv r0, r1, r2", real(-INFINITY), {real(-1), real(0)}},
    {"ddiv_zeroop(zero) r0, r1, r2", real(0), {real(1), real(0)}},
    {"ddiv_zeroop(fltmax) r0, r1, r2", real(-0x1.fffffffffffffp1023), {real(-1), real(0)}},
    {"dmin r0, r1, r2", real(-1), {real(-1), real(3)}},
    {"dmax r0, r1, r2", real(3), {real(NAN), real(3)}},
    {"dldexp r0, r1, r2.y_neg(xyzw)", real(1.25), {real(5), counts}},
    {"deq r0, r1, r2", all(yes), {real(0), real(-0.)}},
    {"dne r0, r1, r1", all(yes), {real(NAN)}},
    {"dlt r0.xy, r1, r2\ndlt r0.zw, r2, r1",
     {yes, yes, 0, 0},
     {real(1), real(0x1.0000000000001p0)}},
    {"dge r0.xy, r1, r1\ndge r0.zw, r1, r2", {yes, yes, 0, 0}, {real(1), real(NAN)}},
    {"dmad r0, r1, r1, r2", real(0x1.00000002p-29), {real(0x1.00000004p0), real(-1)}},
    {"dmovc r0, r1, r2, r3", real(1), {all(1), real(1), real(2)}},
    {"i64negate r0, r1", wide(0xFFFFFFFF00000000), {wide(0x100000000)}},
    {"i64add r0, r1, r2", wide(0x200000000), {wide(0x1FFFFFFFF), wide(1)}},
    {"i64sub r0, r1, r2", wide(0xFFFFFFFF), {wide(0x100000000), wide(1)}},
    {"i64mul r0, r1, r2", wide(0xFFFFFFFA00000003), {wide(0x1FFFFFFFF), wide(-3)}},
    {"u64mul r0, r1, r1", wide(0xFFFFFFFE00000001), {wide(0xFFFFFFFF)}},
    {"u64div r0, r1, r2", wide(0x5555555555555555), {wide(-1), wide(3)}},
    {"u64div r0.xy, r1, r2\nu64mod r0.zw, r1, r2",
     {1, 0, -2, INT32_MAX},
     {wide(-1), wide(0x8000000000000001)}},
    {"u64mod r0, r1, r2",
     wide(0x123456789ABCDEF0 % 0x100000007),
     {wide(0x123456789ABCDEF0), wide(0x100000007)}},
    {"i64div r0.xy, r1, r2\ni64mod r0.zw, r1, r2", {-3, -1, -1, -1}, {wide(-7), wide(2)}},
    {"i64div r0.xy, r1, r2\ni64mod r0.zw, r1, r2", {-3, -1, 1, 0}, {wide(7), wide(-2)}},
    {"i64div r0, r1, r2", wide(0x4000000000000000), {wide(INT64_MIN), wide(-2)}},
    {"i64min r0, r1, r2", wide(-1), {wide(-1), wide(1)}},
    {"i64max r0, r1, r2", wide(0x80000000), {wide(0x80000000), wide(1)}},
    {"u64min r0, r1, r2", wide(1), {wide(-1), wide(1)}},
    {"u64max r0, r1, r2", wide(-1), {wide(-1), wide(1)}},
    {"i64eq r0, r1, r2", all(0), {wide(0x100000001), wide(1)}},
    {"i64ne r0, r1, r2", all(yes), {wide(0x100000001), wide(1)}},
    {"i64lt r0, r1, r2", all(yes), {wide(-1), wide(1)}},
    {"i64ge r0, r1, r2", all(yes), {wide(0x80000000), wide(1)}},
    {"u64lt r0, r1, r2", all(0), {wide(-1), wide(1)}},
    {"u64ge r0, r1, r1", all(yes), {wide(-1)}},
    {"i64shl r0.xy, r1, r2.x\ni64shl r0.zw, r1, r2.y",
     {0x10, 0x18, 0, 2},
     {wide(0x180000001), {4, 33, 0, 0}}},
    {"i64shl r0, r1, r2", wide(0x180000001), {wide(0x180000001), all(64)}},
    {"i64shr r0.xy, r1, r2.x\ni64shr r0.zw, r1, r2.y",
     {0x10000000, 0xF8000000U, 0xC0000000U, -1},
     {wide(0x8000000100000000), {4, 33, 0, 0}}},
    {"u64shr r0.xy, r1, r2.x\nu64shr r0.zw, r1, r2.y",
     {0x10000000, 0x08000000, 1, 0},
     {wide(0x8000000100000000), {4, 63, 0, 0}}},
};

// Memory starts as the inputs: r1 at byte 0, r2 at 16, r3 at 32 and r4 at 48.
const Case transfers[] = {
    {"dcl_immed_cb count = 6\n0x1 0x2 0x3 0x4 5.0 6\niadd r0, icb[0].wzyx, icb[1].yzw0\n"
     "mov r0.w, icb[1].x",
     {10, 3, 2, 5.F},
     {}},
    {"dcl_immed_cb 12, 10, 0, 0, 0, 11, 0, 0, 0, 12, 0, 0, 0\nmov r0.x, icb[r1.x].x\n"
     "mov r0.y, icb[r1.y + 1].x\nmov r0.z, icb[r1.z].x\nmov r0.w, icb[r1.w].x",
     {12, 11, 0, 0},
     {{{2, 0, 3, 4}}}},
    {"dcldef_x(1)_y(0)_z(*)_w(1) r9\nmov r9.z, r1\nmov r0, r9", {1.F, 0.F, 3, 1.F}, {counts}},
    {"colorclamp r0, r1", ramp, {ramp}},
    {"project_stage(0) r0, r1_divcomp(unknown)", ramp, {ramp}},
    {"noise_type(perlin3D) r0, r1", all(0.F), {{{1.F, -2.F, 7.F, .5F}}}, 1e-9F},
    {"texld_stage(1)_mip(point)_xoffset(1.0) r0, r1", counts, {all(.125F), counts}},
    {"texldb_stage(1)_mag(point) r0, r1, r1", counts, {{{.49F, .2F, 0, 0}, counts}}},
    {"texldd_stage(1)_mag(linear) r0, r1, r1, r1",
     {1.5F, 2.5F, 3.5F, 4.5F},
     {{{.4375F, .125F, 0, 0}, ramp, {3.F, 4.F, 5.F, 6.F}}}},
    {"texweight_stage(1) r0, r1", {.25F, .5F, 3, 4}, {{{.4375F, .5F, 0, 0}, {}, {}, counts}}},
    {"lod_stage(1) r0, r1", all(0), {ramp, {}, {}, counts}},
    {"sampleinfo_resource(1)_uint r0, r1", all(0), {{{}, {}, {}, counts}}},
    {"samplepos_resource(1) r0, r1", all(0), {{{}, {}, {}, counts}}},
    {"load_ext_resource(1)_resourcetype(2d) r0, r1, r1.y", counts, {{{1, 0, 0, 0}, counts}}},
    {"load_ext_resource(1) r0, r1, r1.x", all(0), {{{1, 0, 0, 0}, counts, {}, counts}}},
    {"srv_raw_load_ext_id(0) r0, r1.x, r1.y", counts, {{{16, 0, 0, 0}, counts}}},
    {"bufinfo_ext_resource(0) r0, r1.x, r1.y", all(256), {{{16, 0, 0, 0}}}},
    {"uav_raw_load_id(0) r0, r2.x", {2, 3, 4, 4}, {counts, all(4)}},
    {"uav_raw_load_id(0)_cached r0._y_w, r2.x", {0, 2, 0, 4}, {counts}},
    {"uav_raw_load_id(0) r0, r1.x", all(0), {all(1 << 30)}},
    {"uav_raw_store_id(0) mem.x_z_, r2.x, r3\nmov r0, g[0]", {9, 2, 9, 4}, {counts, {}, all(9)}},
    {"uav_struct_load_id(11) r0.xy, r2", {4, 1, 0, 0}, {counts, {1, 4, 0, 0}}},
    {"uav_struct_store_id(11) mem.x, r2, r3\nmov r0, g[0]",
     {1, 2, 9, 4},
     {counts, {1, 0, 0, 0}, all(9)}},
    {"uav_arena_load_id(8)_size(byte) r0.y, r2.x\nuav_arena_load_id(8)_size(short) r0.z, r2.y\n"
     "uav_arena_load_id(8)_size(dword) r0.w, r2.z",
     {0, 0x87, 0x8765, 0x12345678},
     {fields, {7, 6, 0, 0}}},
    {"uav_arena_store_id(8)_size(byte) r2.x, r3.x\nuav_arena_store_id(8)_size(short) r2.y, "
     "r3.x\nmov r0, g[0]",
     {0x1234CD78, 0xABCD4321U, -1, 0},
     {fields, {1, 6, 0, 0}, all(0x9999ABCDU)}},
    {"uav_load_id(1) r0, r1", counts, {{{2, 0, 0, 0}, {}, counts}}},
    {"uav_store_id(1) r1, r2\nmov r0, g[5]", counts, {all(1), counts}},
    {"srv_raw_load_id(0) r0, r1.x", counts, {all(16), counts}},
    {"srv_struct_load_id(2) r0, r1", all(0), {all(1), counts, {}, all(7)}},
    {"load_resource(1) r0, r1", counts, {{{1, 0, 0, 0}, counts}}},
    {"load_resource(1) r0, r1", all(0), {{{4, 0, 0, 0}, counts, {}, all(7)}}},
    {"sample_resource(1)_sampler(0) r0, r1", counts, {{{.6F, .1F, 0, 0}, {}, counts}}},
    {"sample_resource(1)_sampler(0)_coordtype(unnormalized)_aoffimmi(-1,0,0) r0, r1",
     counts,
     {{{2.5F, 0.F, 0, 0}, counts}}},
    {"load_resource(1)_sampler(0) r0, r1", counts, {{{1, 0, 0, 0}, counts}}},
    {"sample_l_resource(1)_sampler(0) r0, r1, r1.z", counts, {{{.6F, .1F, 0, 0}, {}, counts}}},
    {"sample_b_resource(1)_sampler(0) r0, r1, r1.z", counts, {{{.6F, .1F, 0, 0}, {}, counts}}},
    {"sample_g_resource(1)_sampler(0) r0, r1, r2, r2", counts, {{{.6F, .1F, 0, 0}, {}, counts}}},
    // The texels are g[0] to g[15], four to a row, and the second row is zero.
    {"fetch4_resource(1)_sampler(0)_compselect(1) r0, r1",
     {0, 0, 6, 2},
     {{{.45F, .2F, 0, 0}, counts, {5, 6, 7, 8}}}},
    {"fetch4po_resource(1)_sampler(0)_coordtype(unnormalized) r0, r1, r1.zw",
     {1, 5, 5, 1},
     {{{3.F, 1.F, -1, 63}, counts, {5, 6, 7, 8}}}},
    {"bufinfo_resource(0) r0.x\nbufinfo_resource(1) r0.y\nbufinfo_resource(11)_uav r0.z",
     {256, 4, 32, 0},
     {}},
    {"uav_store_id(1) r1, r2\nuav_add_id(1) r1, r2.w\nuav_read_cmp_xchg_id(1) r3.x, r1, r2.z, "
     "r3.x\nmov r0, g[9]\nmov r0.y, r3.x",
     {3, 5, 3, 4},
     {{{1, 2, 0, 0}, counts, all(5)}}},
    {"resinfo_resource(1)_uint r0.xy, r1\nresinfo_resource(1) r2, r1\nmov r0.z, r2.x",
     {4, 4, 4.F, 0},
     {}},
    {"gds_store_id(2) r1.xy, r2.z\ngds_load_id(1) r0.x, r3.x\ngds_load_id(2) r0.y, r1.xy",
     {0, 3, 0, 0},
     {{{1, 4, 0, 0}, counts, all(12)}}},
    {"append_buf_alloc_id(3) r0.x\nappend_buf_alloc_id(3) r0.y\nappend_buf_consume_id(3) "
     "r0.z\nappend_buf_alloc_id(3) r0.w",
     {0, 1, 2, 1},
     {}},
    {"mov r0, cb0[r1.x+1]", counts, {all(1), {}, counts}},
    {"mov x0[r1.x], r2\nmov x0[2].y, r3\nmov r0, x0[r1.y+1]",
     {1, 9, 3, 4},
     {{{2, 1, 0, 0}, counts, all(9)}}},
    // Stores past the end land on the last element, and on no other.
    {"mov x0[1], r2\nmov r5, x0[r1.x]\nmov x0[2], r3\nmov x0[3], r3\nmov x0[4], r5\n"
     "mov r0, x0[r1.x]",
     counts,
     {all(1), counts, all(9)}},
    {"dcl_indexed_temp_array x1[1]\nmov x1[r1.x], r2\nmov x1[r1.x+1], r2\nmov r0, x1[0]",
     counts,
     {all(0), counts}},
    {"lds_store_vec_id(1) mem, r2, r2, r1\nlds_load_vec_id(1) r0, r2, r2",
     fields,
     {fields, all(16)}},
    {"lds_store_id(1) r2.x, r1.y\nlds_load_byte_id(1) r0.x, r2.y\nlds_load_ubyte_id(1) r0.y, r2.y\n"
     "lds_load_short_id(1) r0.z, r2.z\nlds_load_ushort_id(1) r0.w, r2.z",
     {-121, 0x87, 0xFFFF8765U, 0x8765},
     {fields, {0, 3, 2, 0}}},
    {"lds_store_id(1) r2.x, r2.x\nlds_store_byte_id(1) r2.x, r1.x\nlds_store_short_id(1) r2.z, "
     "r1.y\nfence_lds\n"
     "lds_load_id(1) r0, r2.x",
     all(0x43210078),
     {fields, {0, 3, 2, 0}}},
};

const Case flow[] = {
    {"nop\nif_logicalnz r1.x\nmov r0.x, r2\nelse\nmov r0.y, r2\nendif",
     {1, 0, 0, 0},
     {all(-0.F), counts}},
    {"if_logicalz r1.x\nmov r0, r2\nendif", counts, {{{}, counts}}},
    {"ifc_relop(lt) r1.x, r1.y\nmov r0.x, r2\nendif\nifc_relop(ge) r1.w, r1.x\nmov r0.y, r2\nendif",
     {1, 0, 0, 0},
     {ordered, counts}},
    {"whileloop\nadd r0, r0, r1\nbreakc_relop(gt) r0.x, r1.y\nendloop",
     {3.F, 6.F, 9.F, 12.F},
     {ramp}},
    {"whileloop\nadd r0, r0, r1\ncontinuec_relop(ne) r0.x, r1.y\nbreak\nendloop",
     {2.F, 4.F, 6.F, 8.F},
     {ramp}},
    {"whileloop\nbreak_logicalnz r0.x\nmov r0, r1\ncontinue\nmov r0, r2\nendloop",
     counts,
     {counts}},
    {"whileloop\ninot r0, r0\ncontinue_logicalnz r0.x\niadd r0, r0, r1\nbreak_logicalz "
     "r2.x\ncontinue_logicalz r2.x\nendloop",
     counts,
     {counts}},
    {"switch r1.y\ndefault\nmov r0.x, r1\ncase 2\nmov r0.y, r1\ncase -1\nmov r0.z, r1\nbreak\ncase "
     "7\nmov r0.w, r1\nendswitch",
     {0, 2, 3, 0},
     {counts}},
    {"call 1\ncall_logicalz r1.x, 1\ncall_logicalnz r1.x, 1", {2, 4, 6, 8}, {counts}},
    {"defb b0, 1\ndefb b1, 0\nifnz b0\ncallnz b0, 1\ncallnz b1, 1\nendif\nifnz b1\ncall 1\nendif",
     counts,
     {counts}},
    {"def i0, 3, 0, 1, 0\ndef c0, 0.5, 1.0, 0, 0\nloop i0\nadd r0, r0, c0\ncontinue\nendloop",
     {1.5F, 3.F, 0, 0},
     {}},
    {"loop r1.x\nloop_repeat r1.y\niadd r0, r0, r2\nendloop\nendloop\nloop r1.z\nmov r0, "
     "r1\nendloop",
     {6, 12, 18, 24},
     {{{2, 3, 0, 0}, counts}}},
    {"call 2", {1, 2, 3, 4}, {counts}},
};

constexpr std::string_view prologue = R"(il_cs_2_0
dcl_num_thread_per_group 1
dcl_cb cb0[4]
dcl_indexed_temp_array x0[4]
dcl_total_num_thread_group 1, 1
dcl_global_flags refactoringAllowed | enableRawStructuredBuffers
dcl_typeless_uav_id(0)_stride(4)_length(4)_access(read_write)
dcl_uav_id(1)_type(2d)_fmtx(uint)
dcl_arena_uav_id(8)
dcl_struct_uav_id(11) 8
dcl_raw_srv_id(0)
dcl_resource_id(1)_type(2d)_fmtx(uint)_fmty(uint)_fmtz(uint)_fmtw(uint)
dcl_struct_srv_id(2) 8
dcl_lds_id(1) 64
dcl_gds_id(1) 16
dcl_struct_gds_id(2) 8, 2
)",
                           epilogue = R"(
mov g[15], r0
endmain
func 1
iadd r0, r0, r1
ret
endfunc
func 2
ret_logicalz r1.x
mov r0, r1
ret_logicalnz r1.x
mov r0, r2
ret_dyn
endfunc
end
)";

/// Once on values from memory, and once on literals, which the optimiser folds.
void check(const Case& test) {
  SCOPED_TRACE(test.statements);
  for (const bool from_memory : {true, false}) {
    Words memory(64);
    std::string text(prologue);
    for (std::size_t i = 0; i < 4; ++i) {
      for (std::size_t lane = 0; lane < 4; ++lane)
        memory[4 * i + lane] = test.inputs[i].lanes[lane].word;
      text += from_memory ? fmt::format("mov r{}, g[{}]\n", i + 1, i)
                          : fmt::format("dcl_literal l{0}, {1}\nmov r{0}, l{0}\n", i + 1,
                                        fmt::join(&memory[4 * i], &memory[4 * i + 4], ", "));
    }
    ASSERT_NO_THROW(
        memory = run(compiled(fmt::format("{}mov r0, r4\n{}{}", text, test.statements, epilogue)),
                     memory, 1));
    for (unsigned lane = 0; lane < 4; ++lane) {
      const std::uint32_t actual = memory[60 + lane], expected = test.expected.lanes[lane].word;
      if (test.tolerance > 0)
        EXPECT_NEAR(std::bit_cast<float>(actual), std::bit_cast<float>(expected), test.tolerance);
      else if (expected == bits(nan))
        EXPECT_TRUE(std::isnan(std::bit_cast<float>(actual)));
      else
        EXPECT_EQ(actual, expected) << "lane " << lane << (from_memory ? "" : " of literals");
    }
  }
}

TEST(IlOpcodes, Arithmetic) { std::ranges::for_each(arithmetic, check); }
TEST(IlOpcodes, Transfers) { std::ranges::for_each(transfers, check); }
TEST(IlOpcodes, ControlFlow) { std::ranges::for_each(flow, check); }

/// What each leaves in words that held 5, -1, 0 and 7, given the operand 5.
const std::pair<std::string_view, Vector> atomics[] = {
    {"add", {10, 4, 5, 12}}, {"sub", {0, -6, -5, 2}}, {"rsub", {0, 6, 5, -2}},
    {"min", {5, -1, 0, 5}},  {"max", {5, 5, 5, 7}},   {"umin", {5, 5, 0, 5}},
    {"umax", {5, -1, 5, 7}}, {"and", {5, 5, 0, 5}},   {"or", {5, -1, 5, 7}},
    {"xor", {0, -6, 5, 2}},  {"inc", {0, 0, 1, 0}},   {"dec", {4, 5, 5, 5}},
    {"xchg", {5, 5, 5, 5}},  {"cmp", {5, -1, 0, 5}},  {"mskor", {7, -1, 7, 7}},
};

constexpr std::string_view memories[] = {"uav", "lds", "gds"};

std::string atomic_name(std::string_view memory, bool returns, std::string_view operation) {
  const bool wraps = operation == "inc" || operation == "dec";
  const std::string_view comparing = returns ? "_xchg" : memory == "gds" ? "_store" : "";
  return fmt::format("{}_{}{}{}{}", memory, returns ? "read_" : "",
                     wraps && memory == "uav" ? "u" : "", operation,
                     operation == "cmp" ? comparing : "");
}

bool exists(std::string_view name) {
  return std::ranges::count(il::opcodes, name, &il::OpcodeInfo::name) != 0;
}

void check_atomic(std::string_view memory, bool returns, std::string_view operation,
                  const Vector& after) {
  const std::string name = atomic_name(memory, returns, operation);
  if (!exists(name)) return;
  const bool is_uav = memory == "uav";
  // UAVs take the new value before the expected one, and the data shares after it.
  const std::string_view data = operation == "cmp" && !is_uav                ? "r3.y, r3.x"
                                : operation == "cmp" || operation == "mskor" ? "r3.x, r3.y"
                                                                             : "r3.x";
  std::string text, read_back = is_uav ? "uav_raw_load_id(0) r0, r2.x" : "";
  for (const char lane : {'x', 'y', 'z', 'w'}) {
    if (!is_uav) {
      text += fmt::format("{0}_store_id(1) r2.{1}, r1.{1}\n", memory, lane);
      read_back += fmt::format("{0}_load_id(1) r0.{1}, r2.{1}\n", memory, lane);
    }
    text += fmt::format("{}_id({}) {}r2.{}, {}\n", name, is_uav ? 0 : 1,
                        returns ? fmt::format("r0.{}, ", lane) : "", lane, data);
  }
  const Vector before{5, -1, 0, 7};
  const std::array<Vector, 4> inputs{before, {0, 4, 8, 12}, {5, 7, 0, 0}};
  if (returns) check({text, before, inputs});
  check({text + read_back, after, inputs});
}

TEST(IlOpcodes, Atomics) {
  for (const auto& [operation, after] : atomics)
    for (const std::string_view memory : memories)
      for (const bool returns : {false, true})
        check_atomic(memory, returns, operation, after);
}

TEST(IlOpcodes, EachHasACase) {
  // opcode_launch_test.cpp has the first three; pixel mode is tested where it can be launched.
  std::string text = fmt::format("\nlds_read_vec lds_write_vec init_shared_registers "
                                 "discard_logicalz discard_logicalnz kill {}",
                                 epilogue);
  for (const std::span<const Case> cases : {std::span<const Case>(arithmetic), {transfers}, {flow}})
    for (const Case& test : cases)
      text += fmt::format("{}\n", test.statements);
  for (const auto& atomic : atomics)
    for (const std::string_view memory : memories)
      text += fmt::format("{} {}\n", atomic_name(memory, false, atomic.first),
                          atomic_name(memory, true, atomic.first));
  std::set<std::string_view> covered;
  for (std::size_t start = 0; start < text.size(); start = text.find_first_of(" \n", start) + 1) {
    std::string_view longest;
    for (const il::OpcodeInfo& row : il::opcodes)
      if (row.name.size() > longest.size() && text.compare(start, row.name.size(), row.name) == 0)
        longest = row.name;
    covered.insert(longest);
  }
  for (const il::OpcodeInfo& row : il::opcodes)
    EXPECT_TRUE(row.group == il::Group::declaration || row.group == il::Group::pixel ||
                covered.contains(row.name))
        << row.name;
}

} // namespace
} // namespace taiga::backend::testing
