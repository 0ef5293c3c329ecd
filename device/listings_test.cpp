// Instructions that no compiler here emits, in listings. The expected values are what the host
// works out by the manual's rules.
#include "device/observer.h"
#include "device/testing/rig.h"
#include "isa/assembly.h"
#include "support/testing/fuzz_seeds.h"

#include <cmath>
#include <fmt/format.h>

namespace taiga::device::testing {
namespace {

using ::testing::IsSubstring;
using Floats = std::vector<float>;

/// R9.x becomes the work-item's number in groups of 128, and R2.x goes to that dword of UAV 0.
constexpr std::string_view compute_frame = R"(
    ALU:
      x: MULADD_UINT24 R9.x, R1.x, 128, R0.x
    {}
    MEM_RAT_CACHELESS_STORE_RAW: RAT(0)[R9].x___, R2)";

template <class T = std::uint32_t> std::vector<T> table_of(std::size_t count, auto value_at) {
  std::vector<T> values(count);
  for (std::uint32_t index = 0; index < count; ++index)
    values[index] = value_at(index);
  return values;
}

struct Listings : ::testing::TestWithParam<Engine> {
  /// By way of a second listing and a binary, which must lose nothing.
  std::string run(std::string_view body) {
    const isa::Chip& chip = rig.device->chip();
    const std::string text = fmt::format(".version 1\n.kernel \"k\"\n{}\nEND_OF_PROGRAM", body);
    offer_fuzz_seed("assembly_text", text);
    auto program = isa::assemble(text, "k.s", chip);
    const auto listing = program ? isa::print_assembly(*program) : program.error();
    program = listing ? isa::assemble(*listing, "again.s", chip) : listing.error();
    if (program) program = isa::load_program(isa::save_program(*program));
    return program ? rig.run(program->kernels[0]) : program.error().message;
  }

  template <class T = std::uint32_t>
  std::vector<T> compute(std::string_view body, std::uint32_t groups = 1) {
    rig.launch.group_size = {128, 1, 1};
    rig.launch.group_count = {groups, 1, 1};
    const Surface out = rig.bind(0, Words(std::size_t{128} * groups));
    EXPECT_EQ(run(fmt::format(compute_frame, body)), "");
    return rig.read<T>(out);
  }

  Surface texture(const Floats& texels, std::uint32_t width, unsigned channels = 1) const {
    Surface surface = rig.buffer(texels);
    surface.kind = SurfaceKind::texture_2d;
    surface.format = {channels == 1 ? isa::DataFormat::x32_float
                                    : isa::DataFormat::x32_32_32_32_float};
    surface.extent = {width, std::uint32_t(texels.size() / channels / width), 1};
    surface.row_pitch = 4 * channels * width;
    return surface;
  }

  /// R2 of each pixel. The sides are odd, so that some quads are not whole.
  static constexpr std::uint32_t width = 11, height = 9;
  Floats pixels(std::string_view body) {
    cover_domain(rig.launch, {0, 0, width, height}, rig.device->chip().wavefront_size);
    rig.launch.outputs[0] = texture(Floats(std::size_t{4} * width * height, -1), width, 4);
    EXPECT_EQ(run(fmt::format(".pixel_mode 1\n{}\n99 EXPORT_DONE: PIX0, R2", body)), "");
    return rig.read<float>(rig.launch.outputs[0]);
  }

  /// From the coordinates of each pixel's centre.
  static Floats picture(auto pixel_at) {
    return table_of<float>(std::size_t{4} * width * height, [&](unsigned i) {
      const unsigned column = i / 4 % width, row = i / 4 / width;
      return pixel_at(float(column) + 0.5F, float(row) + 0.5F)[i % 4];
    });
  }

  Rig rig{GetParam()};
};
INSTANTIATE_TEST_SUITE_P(Device, Listings,
                         ::testing::Values(Engine{Tiering::interpreter}, Engine{Tiering::jit},
                                           Engine{.tiering = Tiering::jit, .chip = "cedar"}));

TEST_P(Listings, LoopsCountByTheirConstants) {
  const Words actual = compute(R"(
    .loop_constant 3, 5, 20, -3
    .loop_constant 4, 2, 99, 1
    .loop_constant 5, 3, 0, 2
    0 LOOP_START CF_CONST(3) ADDR(9)
    1 ALU_CONTINUE:
        0 x: AND_INT R3.x, R0.x, 31
        1 x: PRED_SETNE_INT ____, R3.x, AL
      LOOP_START_NO_AL CF_CONST(4) ADDR(5)
    3 ALU:
        x: MULADD_UINT24 R2.x, R2.x, 2, AL
      LOOP_END ADDR(3)
    5 LOOP_START CF_CONST(5) ADDR(8)
    6 ALU:
        x: ADD_INT R2.x, R2.x, AL
      LOOP_END ADDR(6)
    8 LOOP_END ADDR(1)
    9 LOOP_START CF_CONST(6) ADDR(12)
   10 ALU:
        x: MOV R2.x, 0
      LOOP_END ADDR(10)
   12 HALT)");
  EXPECT_EQ(actual, table_of(128, [](unsigned item) {
              unsigned sum = 0;
              for (const unsigned index : {20, 17, 14, 11, 8})
                if (item % 32 != index) sum = (sum * 2 + index) * 2 + index + (0 + 2 + 4);
              return sum;
            }));
}

TEST_P(Listings, TheLoopCounterIndexesRegistersOfAllInstructions) {
  rig.launch.global_buffer = rig.buffer(Words{100, 200, 0, 0});
  const Words actual = compute(R"(
    .loop_constant 0, 2, 0, 1
      ALU:
        x: MOV R2.x, 0
    0 LOOP_START ADDR(5)
    1 ALU:
        0 x: MOV R3[AL].x, AL
      TEX:
        RD_SCATTER R5[AL].x___, VEC_PTR[0+R3[AL].x]
      ALU:
        x: ADD_INT R2.x, R2.x, R5[AL].x
      LOOP_END ADDR(1)
    5 LOOP_START ADDR(8)
    6 MEM_EXPORT_WRITE: VEC_PTR[3].x___, R5[AL]
      LOOP_END ADDR(6)
    8 NOP)");
  EXPECT_EQ(actual, Words(128, 300));
  EXPECT_EQ(rig.read(rig.launch.global_buffer), (Words{100, 200, 0, 200}));
}

TEST_P(Listings, BooleanConstantsDecideBranches) {
  for (const unsigned bits : {0, 1, 2, 3}) {
    const Words actual = compute(fmt::format(R"(
      .boolean_constants {}
      0 JUMP COND(2) CF_CONST(0) ADDR(2)
        ALU:
          x: ADD_INT R2.x, R2.x, 1
      2 PUSH COND(3) CF_CONST(1) ADDR(4)
        ALU:
          x: ADD_INT R2.x, R2.x, 10
      4 ELSE ADDR(6)
        ALU:
          x: ADD_INT R2.x, R2.x, 100
      6 POP POP_CNT(1) ADDR(7)
      7 LOOP_START_DX10 ADDR(12)
      8 ALU_BREAK:
          0 x: ADD_INT R2.x, R2.x, 1000
          1 x: PRED_SETGT_INT ____, 3000, R2.x
        LOOP_BREAK COND(1) ADDR(11)
     11 LOOP_END COND(2) CF_CONST(0) ADDR(8)
     12 NOP)",
                                             bits));
    EXPECT_EQ(actual, Words(128, ((bits & 1) != 0 ? 3001 : 1000) + ((bits & 2) != 0 ? 100 : 10)));
  }
}

TEST_P(Listings, AJumpTableGoesByItsIndexOrItsConstant) {
  // The first case falls into the second, and an entry beyond the table leads to its end.
  constexpr std::string_view listing = R"(
    .jump_table 7, 9, 2, 1, 0
      ALU:
        0 x: MOVA_INT A0.x, R1.x
        1 x: SET_CF_IDX1 ____
      JUMPTABLE JUMPTABLE_SEL({}) CF_CONST(7) ADDR(5)
      JUMP COND(1) ADDR(7)
      JUMP COND(1) ADDR(8)
      JUMP COND(1) ADDR(10)
    5 ALU:
        x: MOV R2.x, 5000
      JUMP COND(1) ADDR(13)
    7 ALU:
        x: MOV R2.x, 100
    8 ALU:
        x: ADD_INT R2.x, R2.x, 20
      JUMP COND(1) ADDR(13)
   10 ALU_PUSH_BEFORE:
        x: PRED_SETGT_INT ____, 3, R0.x UPDATE_EXEC_MASK
      JUMP POP_CNT(1) ADDR(13)
      ALU_POP_AFTER:
        x: MOV R2.x, 7
   13 ALU:
        x: ADD_INT R2.x, R2.x, 1)";
  const auto by_entry = [](unsigned entry, unsigned item) {
    return std::array{121, 21, item % 128 < 3 ? 8 : 1, 5001}[std::min(entry, 3U)];
  };
  EXPECT_EQ(compute(fmt::format(listing, 5), 5),
            table_of(640, [&](unsigned item) { return by_entry(item / 128, item); }));
  for (unsigned byte = 0; byte < 4; ++byte)
    EXPECT_EQ(compute(fmt::format(listing, byte)), table_of(128, [&](unsigned item) {
                return by_entry(std::array{9, 2, 1, 0}[byte], item);
              }));
}

TEST_P(Listings, AGlobalBarrierWaitsForLaterGroups) {
  // Three times, each work-item takes the value of its mirror image in the grid, and adds one.
  const std::string listing = fmt::format(R"(
    .loop_constant 0, 3, 0, 0
      ALU:
        0 x: SUB_INT R3.x, 511, R9.x
          y: MOV R2.y, 0
        1 x: LSHL_INT R3.x, R3.x, 2
        2 x: MOV R2.x, R9.x
      LOOP_START_NO_AL ADDR(9)
    2 MEM_RAT_CACHELESS_STORE_RAW_ACK: RAT(0)[R9].x___, R2
      WAIT_ACK
      GWS_BARRIER VALUE({0}) RESOURCE(3)
      TEX:
        VFETCH R2.x___, R3.x, fc160 FORMAT(32)
      GWS_BARRIER VALUE({0}) RESOURCE(3)
      ALU:
        x: ADD_INT R2.x, R2.x, 1
      LOOP_END ADDR(2)
    9 NOP)",
                                          512 / rig.device->chip().wavefront_size);
  EXPECT_EQ(compute(listing, 4), table_of(512, [](unsigned item) { return 511 - item + 3; }));

  struct Idle final : Observer {
    Subscription begin_execution(const Execution& /*execution*/) override { return {}; }
  } tool;
  rig.observers = {&tool};
  EXPECT_PRED_FORMAT2(IsSubstring, "cannot run one at a time", run("GWS_BARRIER VALUE(1)"));
}

TEST_P(Listings, ASemaphoreLetsAsManyPassAsItWasGiven) {
  // The last group opens the semaphore. Each wavefront then adds to a count, over a long time.
  rig.launch.global_buffer = rig.buffer(Words(1));
  compute(R"(
    .loop_constant 0, 200, 0, 0
      ALU_PUSH_BEFORE:
        x: PRED_SETE_INT ____, R9.x, 383 UPDATE_EXEC_MASK
      GWS_INIT VALUE(1023) SIGN RESOURCE(1)
      GWS_SEMA_V RESOURCE(1)
      GWS_SEMA_V RESOURCE(1)
    4 POP POP_CNT(1) ADDR(5)
    5 GWS_SEMA_P RESOURCE(1)
      TEX:
        RD_SCATTER R2.x___, VEC_PTR[0] UNCACHED
      LOOP_START_NO_AL ADDR(10)
    8 ALU:
        x: ADD_INT R2.x, R2.x, 1
      LOOP_END ADDR(8)
   10 MEM_EXPORT_WRITE: VEC_PTR[0].x___, R2
      GWS_SEMA_V RESOURCE(1))",
          3);
  EXPECT_EQ(rig.read(rig.launch.global_buffer)[0], 200 * 384 / rig.device->chip().wavefront_size);
  EXPECT_PRED_FORMAT2(IsSubstring, "wait at a GLOBAL_WAVE_SYNC for ever", run("GWS_SEMA_P"));
  rig.launch.group_count[0] = 1000;
  EXPECT_PRED_FORMAT2(IsSubstring, "for ever", run("GWS_BARRIER VALUE(1000)"));
}

TEST_P(Listings, AllocationsComeInTheOrderOfTheWavefronts) {
  // Earlier wavefronts take longer, and group 1 allocates nothing.
  const Words actual = compute(R"(
      ALU:
        0 x: SUB_INT R3.x, 1000, R9.x
        1 x: ADD_INT R4.x, R9.x, 131
      LOOP_START_DX10 ADDR(4)
    2 ALU_BREAK:
        0 x: SUB_INT R3.x, R3.x, 1
        1 x: PRED_SETGT_INT ____, R3.x, 0
      LOOP_END ADDR(2)
    4 ALU_PUSH_BEFORE:
        x: PRED_SETNE_INT ____, R1.x, 1 UPDATE_EXEC_MASK
      GDS:
        GDS_ORDERED_ALLOC_RET R2.x___, R4.x00 BCAST_FIRST_REQ
      POP POP_CNT(1) ADDR(7)
    7 NOP)",
                               4);
  Words expected;
  const unsigned lanes = rig.device->chip().wavefront_size;
  for (unsigned first = 0, count = 0; first < 512; first += lanes) {
    const bool allocates = first / 128 != 1;
    expected.insert(expected.end(), lanes, allocates ? count : 0);
    count += allocates ? (first + 131) % 128 : 0;
  }
  EXPECT_EQ(actual, expected);
}

TEST_P(Listings, TheGdsHasCountersBroadcastsAndSecondResults) {
  const Surface counters = rig.buffer(Words{10, 20});
  rig.launch.append_counters[2] = counters.base;
  rig.launch.append_counters[3] = counters.base + 4;
  rig.launch.group_size[0] = 8;
  const Surface out = rig.bind(0, Words(8 * 4));
  EXPECT_EQ(run(R"(
    ALU:
      0 x: MOVA_INT A0.x, 1
      1 x: SET_CF_IDX0 ____
      2 x: MOV R3.x, 64
        y: ADD_INT R3.y, R0.x, 5
        z: MOV R3.z, 6
      3 x: LSHL_INT R4.x, R0.x, 2
    GDS:
      GDS_ADD_RET R2.x___, R3.0y0 UAV_ID(2) ALLOC_CONSUME BCAST_FIRST_REQ
      GDS_ADD_RET R2._x__, R3.000 UAV_ID(2) ALLOC_CONSUME UAV_INDEX_MODE(1)
      GDS_WRITE_REL R2.____, R3.xyz OFFSET(1) BCAST_FIRST_REQ
      GDS_READ_REL_RET R2.__xy, R3.x00 OFFSET(1)
    MEM_RAT_CACHELESS_STORE_RAW: RAT(0)[R4], R2)"),
            "");
  EXPECT_EQ(rig.read(out),
            table_of(32, [](unsigned i) { return std::array{10, 20, 5, 6}[i % 4]; }));
  EXPECT_EQ(rig.read(counters), (Words{15, 20}));
}

TEST_P(Listings, ACachelessBurstStepsByArraySizeAndLeavesTheGapsOfItsMask) {
  rig.launch.group_size[0] = 1;
  const Surface out = rig.bind(0, Words(10, 9));
  EXPECT_EQ(run(R"(
    ALU:
      0 x: MOV R2.x, 1
        z: MOV R2.z, 2
      1 x: MOV R3.x, 3
        z: MOV R3.z, 4
    MEM_RAT_CACHELESS_STORE_RAW: RAT(0)[R0].x_z_, R2 ARRAY_SIZE(6) ELEM_SIZE(3) BRSTCNT(1))"),
            "");
  EXPECT_EQ(rig.read(out), (Words{1, 9, 2, 9, 9, 9, 3, 9, 4, 9}));
}

TEST_P(Listings, AnIndexChoosesResourcesSamplersAndRats) {
  rig.launch.resources[4] = texture({1, 2}, 2);
  rig.launch.resources[5] = texture({3, 4}, 2);
  rig.launch.samplers[2].address = AddressMode::repeat;
  const Surface third = rig.bind(3, Words(1));
  const Floats actual = compute<float>(R"(
    ALU:
      0 x: MOVA_INT A0.x, R1.x
      1 x: SET_CF_IDX0 ____
      2 x: MOV R3.x, 1.25
    TEX:
      SAMPLE R4.x___, R3, t4, s1 RESOURCE_INDEX_MODE(1) SAMPLER_INDEX_MODE(1)
      SAMPLE R4._x__, R3, t4, s0 SAMPLER_INDEX_MODE(1)
    ALU:
      x: MULADD R2.x, R4.x, 10.0, R4.y
    MEM_RAT_CACHELESS_STORE_RAW: RAT(2)[].x___, R2 RAT_INDEX_MODE(1))",
                                       3);
  EXPECT_EQ(actual,
            table_of<float>(384, [](unsigned i) { return std::array{22, 32, 1}[i / 128]; }));
  EXPECT_EQ(rig.read<float>(third)[0], 32);
}

TEST_P(Listings, SamplesAreComparedBeforeTheyAreFiltered) {
  const Floats texels{1, 2, 3, 2};
  rig.launch.resources[0] = texture(texels, 2);
  rig.launch.samplers[1].filter = Filter::linear;
  rig.launch.group_size[0] = 1;
  const std::pair<const char*, std::function<bool(float, float)>> comparisons[] = {
      {"never", [](float, float) { return false; }},
      {"less", std::less{}},
      {"equal", std::equal_to{}},
      {"less_equal", std::less_equal{}},
      {"greater", std::greater{}},
      {"not_equal", std::not_equal_to{}},
      {"greater_equal", std::greater_equal{}},
      {"always", [](float, float) { return true; }}};
  for (const auto& [name, passes] : comparisons) {
    const Surface out = rig.bind(0, Words(20));
    EXPECT_EQ(run(fmt::format(R"(
      .compare s1, {}
      ALU:
        x: MOV R1.x, 0.75
        y: MOV R1.y, 1.0
        z: MOV R1.z, 2.0
        w: MOV R1.w, -1
      TEX:
        SAMPLE_C R2.x___, R1.xy0z, t0, s1 UNNORM(XY)
        SAMPLE_C_LZ R2._x__, R1.xy0z, t0, s1 UNNORM(XY)
        SAMPLE_C_G R2.__x_, R1.xy0z, t0, s1 UNNORM(XY)
        SAMPLE_C_G_LB R2.___x, R1.xy0z, t0, s1 UNNORM(XY)
        SAMPLE_C_L R3.x_zw, R1.xyz0, t0, s1 UNNORM(XY)
        SAMPLE_C_LB R3._x__, R1.xyz0, t0, s1 UNNORM(XY)
        GATHER4_C R4, R1.xy0z, t0, s1 UNNORM(XY)
        SET_TEXTURE_OFFSETS R0.____, R1.w000, t0, s1
        GATHER4_C_O R5, R1.xy0z, t0, s1 UNNORM(XY)
        GET_NUMBER_OF_SAMPLES R6, R1, t0, s0
      MEM_RAT_CACHELESS_STORE_RAW: RAT(0)[], R2 ARRAY_SIZE(4) BRSTCNT(4))",
                              name)),
              "");
    const auto at = [&](unsigned texel) { return passes(2, texels[texel]) ? 1.0F : 0.0F; };
    const float mean = 0.375F * (at(0) + at(2)) + 0.125F * (at(1) + at(3));
    const Floats actual = rig.read<float>(out);
    const Words words = rig.read(out);
    EXPECT_EQ(Floats(actual.begin(), actual.begin() + 16),
              (Floats{mean, mean, mean, mean, mean, mean, 0, 1, at(1), at(2), at(3), at(0), at(0),
                      at(2), at(2), at(0)}))
        << name;
    EXPECT_EQ(Words(words.begin() + 16, words.end()), (Words{2, 2, 1, 1}));
  }
}

TEST_P(Listings, AReferenceIsConvertedToTheTexturesFormat) {
  Surface& bytes = rig.launch.resources[0] = rig.buffer(Words{51});
  bytes.kind = SurfaceKind::texture_1d;
  bytes.format = {isa::DataFormat::x8, isa::NumberFormat::normalized};
  const Floats actual = compute<float>(R"(
    .compare s0, equal
    ALU:
      0 t: INT_TO_FLT R3.x, R0.x
      1 x: MUL R3.x, R3.x, 0.001953125
    TEX:
      SAMPLE_C R2, R3.000x, t0, s0)");
  EXPECT_EQ(actual,
            table_of<float>(128, [](unsigned i) { return std::lround(i / 512. * 255) == 51; }));
}

TEST_P(Listings, GradientsAreDifferencesWithinAQuad) {
  // The branch cuts through quads, whose active pixels read the registers of idle ones.
  constexpr std::string_view listing = R"(
      ALU:
        0 x: MUL R3.x, R0.x, R0.x
        1 x: MUL R3.x, R3.x, R0.y
      TEX:
        GET_GRADIENTS_H R2.x___, R3, t255, s0 INST_MOD(1)
        GET_GRADIENTS_V R2._x__, R3, t255, s0 INST_MOD(1)
        GET_GRADIENTS_H R2.__x_, R3, t255, s0
      ALU_PUSH_BEFORE:
        x: PRED_SETGT ____, R0.x, 3.0 UPDATE_EXEC_MASK
      TEX:
        GET_GRADIENTS_V R2.___y, R3.0x00, t255, s0
      POP POP_CNT(1) ADDR(99))";
  EXPECT_EQ(pixels(listing), picture([](float x, float y) {
              const auto f = [](float u, float v) { return u * u * v; };
              const float left = x - float(int(x) % 2), top = y - float(int(y) % 2);
              return std::array{f(left + 1, y) - f(left, y), f(x, top + 1) - f(x, top),
                                f(left + 1, top) - f(left, top),
                                x > 3 ? f(left, top + 1) - f(left, top) : 0};
            }));
}

TEST_P(Listings, TheLevelOfDetailFollowsTheLongerStep) {
  rig.launch.resources[0] = texture(Floats(32), 8);
  rig.launch.append_counters[0] = rig.buffer(Words(1)).base;
  // A step to the right is 4 texels, and one down is 8. Pixels outside the domain do not count.
  const Floats actual = pixels(R"(
    ALU:
      x: MUL R3.x, R0.x, 0.5
      y: MUL R3.y, R0.y, 2.0
      z: MOV R3.z, 1
    TEX:
      GET_COMP_TEX_LOD R2.xy01, R3, t0, s0
    GDS:
      GDS_ADD_RET R4.____, R3.0z0 ALLOC_CONSUME)");
  EXPECT_EQ(actual, picture([](float, float) { return std::array{3.0F, 0.0F, 0.0F, 1.0F}; }));
  EXPECT_EQ(rig.read({.base = *rig.launch.append_counters[0], .bytes = 4})[0], width * height);
}

TEST_P(Listings, ParametersAreInterpolatedFromTheirPlanes) {
  constexpr std::string_view whole = R"(
    ALU:
      0 x: INTERP_ZW ____, R0.y, Param1.x
        y: INTERP_ZW ____, R0.x, Param1.x
        z: INTERP_ZW R2.z, R0.y, Param1.x
        w: INTERP_ZW R2.w, R0.x, Param1.x
      1 x: INTERP_XY R2.x, R0.y, Param1.x
        y: INTERP_XY R2.y, R0.x, Param1.x
        z: INTERP_XY ____, R0.y, Param1.x
        w: INTERP_XY ____, R0.x, Param1.x)";
  EXPECT_EQ(pixels(whole), picture([](float x, float y) { return std::array{x, y, 0.0F, 1.0F}; }));

  const Words planes =
      table_of(64, [](unsigned i) { return std::bit_cast<std::uint32_t>(float(i)); });
  rig.launch.constant_buffers[isa::abi::grid_buffer] = planes;
  constexpr float first = 4 * (isa::abi::first_plane_element + 3);
  const auto at = [](float channel, float i, float j) {
    return first + channel + (first + 4 + channel) * i + (first + 8 + channel) * j;
  };
  EXPECT_EQ(pixels(whole), picture([&](float x, float y) {
              return std::array{at(0, x, y), at(1, x, y), at(2, x, y), at(3, x, y)};
            }));
  EXPECT_EQ(pixels(R"(
    ALU:
      0 x: INTERP_X R2.x, R0.y, Param1.x
        y: INTERP_X ____, R0.x, Param1.x
        z: INTERP_Z R2.z, R0.x, Param1.x
        w: INTERP_Z ____, R0.y, Param1.x
      1 x: INTERP_LOAD_P0 ____, Param1.x
        y: INTERP_LOAD_P10 R2.y, Param1.y
        w: INTERP_LOAD_P20 ____, Param1.w
      2 w: MULADD R2.w, PV.w, 100.0, PV.x)"),
            picture([&](float x, float y) {
              return std::array{at(0, x, y), first + 5, at(2, y, x), (first + 11) * 100 + first};
            }));
}

TEST_P(Listings, KillDropsOutputsAndWritesInValidPixelMode) {
  const Surface counts = rig.bind(0, Words(2));
  const Floats actual = pixels(R"(
      ALU_PUSH_BEFORE:
        0 x: MOV R3.x, 1
        1 x: PRED_SETGT ____, R0.x, R0.y UPDATE_EXEC_MASK
      KILL ADDR(2)
    2 POP POP_CNT(1) ADDR(3)
    3 MEM_RAT_ADD: RAT(0)[], R3 VPM
      MEM_RAT_ADD: RAT(0)[R3], R3)");
  EXPECT_EQ(actual, picture([](float x, float y) { return Floats(4, x > y ? -1 : 0); }));
  EXPECT_EQ(rig.read(counts), (Words{height * (height + 1) / 2, width * height}));
}

TEST_P(Listings, ANanKeepsItsSignAndPayloadThroughConversionsAndALoop) {
  if (!rig.device->chip().has_fp64) return;
  const auto nan_of = [](unsigned item) { return 0x7F800001 + item * 0x80010001; };
  rig.bind(1, table_of(128, nan_of));
  const std::string text = R"(
    .loop_constant 0, 3, 0, 0
      ALU:
        x: LSHL_INT R3.x, R9.x, 2
      TEX:
        VFETCH R4.x___, R3.x, fc145 FORMAT(32)
      LOOP_START_NO_AL ADDR(5)
    3 ALU:
        0 x: FLT32_TO_FLT64 R5.x, R4.x
          y: FLT32_TO_FLT64 R5.y, 0
        1 x: LDEXP_64 R5.x, -R5.y, 3
          y: LDEXP_64 R5.y, R5.x, 3
      LOOP_END ADDR(3)
    5 ALU:
        )";
  EXPECT_EQ(compute(text + "x: MOV R2.x, R5.y"), table_of(128, [&](unsigned item) {
              return (~nan_of(item) & 0x80000000) | 0x7FF00000 | (nan_of(item) & 0x7FFFFF) >> 3;
            }));
  EXPECT_EQ(compute(text + "x: FLT64_TO_FLT32 R2.x, R5.y\ny: FLT64_TO_FLT32 ____, R5.x"),
            table_of(128, [](unsigned item) { return item % 2 == 0 ? 0xFFC00000 : 0x7FC00000; }));
  // An infinity gives the default NaN, whichever NaN its sum might have been.
  EXPECT_EQ(compute(R"(
    ALU:
      0 x: ADD_64 R5.x, 0x7FF00000, R9.x
        y: ADD_64 R5.y, 0, 0
      1 x: FREXP_64 ____, -R5.y
        y: FREXP_64 ____, R5.x
        z: FREXP_64 ____, 0
        w: FREXP_64 ____, 0
      2 x: MOV R2.x, PV.w)"),
            Words(128, 0xFFF80000));
}

} // namespace
} // namespace taiga::device::testing
