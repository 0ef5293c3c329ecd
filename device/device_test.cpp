#include "device/executable.h"
#include "device/testing/rig.h"
#include "device/testing/shorthands.h"

#include <cfenv>
#include <cmath>
#include <numeric>
#include <sys/wait.h>
#include <xmmintrin.h>

static bool is_forked_child = false;

/// A forked child lacks its parent's other threads, so LeakSanitizer would report what they held.
extern "C" int __lsan_is_turned_off() { return is_forked_child; }

namespace taiga::device::testing {
namespace {

using namespace isa;
using namespace isa::testing;
using ::testing::IsSubstring;
using enum AluOp;

const AluSource literal{sel::literal}, zero{sel::zero}, one{sel::int_one};

CfInstruction load(std::uint8_t gpr, std::uint8_t address) {
  return fetches({fetch(FetchOp::VFETCH, gpr, address, abi::uncached_uav_resource, {})});
}

/// Each group writes how far it counted.
Kernel counting_kernel(std::uint32_t limit) {
  Code code;
  append_loop(code, {set(2, ADD_INT, {source(2), one}),
                     go_on_if(PRED_SETNE_INT, source(2), literal, limit)});
  code.push_back(store(2, 1));
  return assemble(code);
}

struct EachEngine : ::testing::TestWithParam<Tiering> {
  Rig rig{{GetParam()}};
};
INSTANTIATE_TEST_SUITE_P(Device, EachEngine, ::testing::Values(Tiering::interpreter, Tiering::jit),
                         [](const auto& run) {
                           return run.param == Tiering::jit ? "Jit" : "Interpreter";
                         });

TEST_P(EachEngine, WaitingForAnEarlierGroupEnds) {
  Code code{set(2, LSHL_INT, {source(1), literal}, 2)};
  append_loop(code, {load(3, 2), go_on_if(PRED_SETE_INT, source(3), zero)});
  code.insert(code.end(),
              {set(3, ADD_INT, {source(3), one}), set(2, ADD_INT, {source(1), one}), store(3, 2)});
  Words expected(201);
  std::iota(expected.begin(), expected.end(), 1);
  const Surface flags = rig.bind(0, with(Words(201), [](Words& words) { words[0] = 1; }));
  rig.launch.group_count[0] = 200;
  ASSERT_EQ(rig.run(assemble(code)), "");
  EXPECT_EQ(rig.read(flags), expected);
}

TEST_P(EachEngine, WaitingForALaterWavefrontEnds) {
  const AluSource wave{sel::wave_in_group};
  Code code{set(4, MOV, {wave}), set(2, MULADD_UINT24, {source(4), literal, literal}, 4)};
  append_loop(code, {load(3, 2), go_on_if(PRED_SETE_INT, source(3), zero)});
  code.push_back(store(3, 4));
  const Surface flags = rig.bind(0, Words{0, 0, 0, 0, 9});
  rig.launch.group_size[0] = 256;
  ASSERT_EQ(rig.run(assemble(code)), "");
  EXPECT_EQ(rig.read(flags), Words(5, 9));
}

TEST_P(EachEngine, TheBudgetEndsAnEndlessLoopAndNamesItsLine) {
  Rig limited({.tiering = GetParam(), .instruction_budget = 100000});
  Code code;
  append_loop(code, {flow(CfOp::NOP)});
  code.back().origin = 1;
  limited.launch.group_count[0] = 1000;
  EXPECT_EQ(
      limited.run(
          assemble(code, {.name = "spin", .files = {"a.cl"}, .origins = {{}, {1, 0, 12, 1}}})),
      "a wavefront of 'spin' exceeded the budget of 100000 instructions in the loop at a.cl:12");
  limited.launch.group_count[0] = 1;
  EXPECT_EQ(limited.run(counting_kernel(15000)), "");
  EXPECT_NE(limited.run(counting_kernel(30000)), "");
}

TEST_P(EachEngine, AddressesOutsideASurfaceReadZeroAndAreNotWritten) {
  Surface window = rig.buffer(Words(80, 7));
  const Surface whole = window;
  window.base += 32;
  window.bytes = 80;
  bind_uav(rig.launch, Abi::taiga, 0, window);
  // Lanes copy dword i + 1 to dword i, for i from -4 up.
  ASSERT_EQ(
      rig.run(assemble({set(2, SUB_INT, {source(0), literal}, 4), set(3, ADD_INT, {source(2), one}),
                        set(3, LSHL_INT, {source(3), literal}, 2), load(4, 3),
                        set(4, ADD_INT, {source(4), one}), flow(CfOp::WAIT_ACK), store(4, 2)})),
      "");
  Words expected(80, 7);
  std::fill_n(&expected[8], 19, 8);
  expected[27] = 1;
  EXPECT_EQ(rig.read(whole), expected);
}

TEST_P(EachEngine, SubroutinesElseAndContinue) {
  using enum CfOp;
  const Surface out = rig.bind(0, Words(64));
  // for (i = 0; i < lane; ++i) { if (i == 2) continue; if (i > 4) add_one(); else sum += 100; }
  ASSERT_EQ(rig.run(assemble({set(2, MOV, {source(sel::int_minus_one)}),
                              flow(LOOP_START_DX10, 11),
                              set(2, ADD_INT, {source(2), one}),
                              go_on_if(PRED_SETGT_INT, source(0), source(2)),
                              go_on_if(PRED_SETNE_INT, source(2), literal, 2, ALU_CONTINUE),
                              go_on_if(PRED_SETGT_INT, source(2), literal, 4, ALU_PUSH_BEFORE),
                              flow(JUMP, 8),
                              flow(CALL, 13),
                              flow(ELSE, 10, 1),
                              with(set(3, ADD_INT, {source(3), literal}, 100),
                                   [](auto& cf) { cf.op = ALU_POP_AFTER; }),
                              flow(LOOP_END, 2),
                              store(3, 0),
                              {.end_of_program = true},
                              set(3, ADD_INT, {source(3), one}),
                              flow(RETURN)})),
            "");
  Words expected{0, 100, 200, 200, 300};
  while (expected.size() < 64)
    expected.push_back(395 + expected.size());
  EXPECT_EQ(rig.read(out), expected);
}

TEST_P(EachEngine, AtomicsReturnTheOldValueAndStoreTheNew) {
  const std::tuple<LdsOp, RatOp, int, int> cases[] = {
      // With 5 in memory: the operand, and what is in memory afterwards.
      {LdsOp::ADD_RET, RatOp::ADD_RTN, 2, 7},
      {LdsOp::SUB_RET, RatOp::SUB_RTN, 2, 3},
      {LdsOp::RSUB_RET, RatOp::RSUB_RTN, 2, -3},
      {LdsOp::XCHG_RET, RatOp::XCHG_RTN, 2, 2},
      {LdsOp::INC_RET, RatOp::INC_UINT_RTN, 5, 0},
      {LdsOp::INC_RET, RatOp::INC_UINT_RTN, -1, 6},
      {LdsOp::DEC_RET, RatOp::DEC_UINT_RTN, 2, 2},
      {LdsOp::DEC_RET, RatOp::DEC_UINT_RTN, -1, 4},
      {LdsOp::MIN_INT_RET, RatOp::MIN_INT_RTN, -1, -1},
      {LdsOp::MIN_UINT_RET, RatOp::MIN_UINT_RTN, -1, 5},
      {LdsOp::MAX_INT_RET, RatOp::MAX_INT_RTN, -1, 5},
      {LdsOp::MAX_UINT_RET, RatOp::MAX_UINT_RTN, -1, -1},
      {LdsOp::AND_RET, RatOp::AND_RTN, 6, 4},
      {LdsOp::OR_RET, RatOp::OR_RTN, 6, 7},
      {LdsOp::XOR_RET, RatOp::XOR_RTN, 6, 3},
      {LdsOp::MSKOR_RET, RatOp::MSKOR_RTN, 4, 33},
      {LdsOp::CMP_XCHG_RET, RatOp::CMPXCHG_INT_RTN, 5, 32},
      {LdsOp::CMP_XCHG_RET, RatOp::CMPXCHG_INT_RTN, 4, 5},
  };
  rig.launch.group_size[0] = 1;
  rig.launch.lds_bytes = 4;
  for (const auto& [lds_op, rat_op, operand, after] : cases) {
    const Surface out = rig.bind(0, Words{5, 0, 0, 0});
    const bool two = info(lds_op).sources == 3;
    const AluSource popped{sel::lds_pop_a};
    ASSERT_EQ(rig.run(assemble(
                  {set(2, MOV, {literal}, two ? 32 : operand), set(2, MOV, {literal}, operand, w),
                   rat(rat_op, 0, 2, 0), flow(CfOp::WAIT_ACK),
                   fetches({fetch(FetchOp::VFETCH, 3, 0, abi::return_buffer_resource)}),
                   clause({bundle({lds(LdsOp::WRITE, {zero, literal})}, {5}),
                           bundle({lds(lds_op, {zero, source(2, w), source(2)})}),
                           bundle({lds(LdsOp::READ_RET, {zero}), alu(MOV, 3, z, {popped})}),
                           bundle({alu(MOV, 3, y, {popped})})}),
                   set(4, MOV, {one}), store(3, 4, 7)})),
              "");
    EXPECT_EQ(rig.read<int>(out), (std::vector{after, 5, after, 5})) << info(rat_op).name;
  }
}

TEST_P(EachEngine, AtomicsFromAllThreadsAddUp) {
  const Surface out = rig.bind(0, Words{0, 0});
  rig.launch.group_count[0] = 3000;
  ASSERT_EQ(rig.run(assemble({set(2, MOV, {one}), set(4, MOV, {literal}, ~0U),
                              rat(RatOp::ADD, 0, 2, 3), rat(RatOp::INC_UINT, 0, 4, 2)})),
            "");
  EXPECT_EQ(rig.read(out), Words(2, 3000 * 64));
}

TEST_P(EachEngine, BurstsMoveConsecutiveRegistersThroughScratchAndTheGlobalBuffer) {
  Words content(16);
  std::iota(content.begin(), content.end(), 0);
  rig.launch.global_buffer = rig.buffer(content);
  rig.launch.group_size[0] = 1;
  const auto burst = [](std::uint16_t base) {
    return
        [=](auto& in) { in.indexed = true, in.burst = 2, in.array_base = base, in.array_size = 1; };
  };
  const auto written = [&](CfOp op, std::uint8_t gpr, std::uint16_t base) {
    return with(write(op, gpr, 8), [&](auto& cf) { burst(base)(cf.output); });
  };
  // The index is 4: dwords in g[], and in scratch an element, clamped to 1.
  ASSERT_EQ(rig.run(assemble({set(8, MOV, {literal}, 4),
                              fetches({with(fetch(FetchOp::RD_SCATTER, 2, 8), burst(4))}),
                              written(CfOp::MEM_SCRATCH, 2, 1),
                              fetches({with(fetch(FetchOp::RD_SCRATCH, 4, 0), burst(2))}),
                              written(CfOp::MEM_EXPORT, 4, 0)},
                             {.registers = 9, .scratch_elements = 5})),
            "");
  EXPECT_EQ(rig.read(rig.launch.global_buffer),
            (Words{0, 1, 2, 3, 8, 9, 10, 11, 12, 13, 14, 15, 12, 13, 14, 15}));
}

TEST(Device, FetchesConvertAndTypedStoresConvertBack) {
  using enum NumberFormat;
  const auto bits = [](float value) { return std::bit_cast<std::uint32_t>(value); };
  const std::pair<Format, Words> cases[] = {
      {{DataFormat::x8, integer, true}, {~0U, 0, 0, 1}},
      {{DataFormat::x8_8_8}, {0xFF, 0x81, 0, 1}},
      {{DataFormat::x8_8_8_8, normalized}, {bits(1), bits(129 / 255.0F), 0, bits(60 / 255.0F)}},
      {{DataFormat::x8_8, normalized, true}, {bits(-1 / 127.0F), bits(-1), 0, bits(1)}},
      {{DataFormat::x16_16, scaled, true}, {bits(-32257), bits(15360), 0, bits(1)}},
      {{DataFormat::x16_16_float}, {bits(-511 * 0x1p-24F), bits(1), 0, bits(1)}},
      {{DataFormat::x32_32}, {0x3C0081FF, 7, 0, 1}},
      {{DataFormat::x5_6_5, normalized}, {bits(1), bits(15 / 63.0F), bits(16 / 31.0F), bits(1)}},
      {{DataFormat::x1_5_5_5}, {31, 15, 0, 1}},
      {{DataFormat::x2_10_10_10, integer, true}, {511, 32, -64U, 0}},
  };
  for (const auto& [format, expected] : cases) {
    Rig rig;
    rig.launch.group_size[0] = 1;
    const Surface out = rig.bind(0, Words(4)), in = rig.bind(1, Words{0x3C0081FF, 7});
    Surface texture = rig.buffer(std::vector<std::uint8_t>(layout(format.data).bytes()));
    texture.kind = SurfaceKind::texture_2d;
    texture.format = format;
    bind_uav(rig.launch, Abi::taiga, 2, texture);
    ASSERT_EQ(rig.run(assemble(
                  {fetches({fetch(FetchOp::VFETCH, 2, 0, abi::cached_uav_resource + 1, format)}),
                   store(2, 0, 15), rat(RatOp::STORE_TYPED, 2, 2, 0)})),
              "");
    EXPECT_EQ(rig.read(out), expected) << unsigned(format.data);
    EXPECT_EQ(rig.read<char>(texture),
              with(rig.read<char>(in), [&](auto& bytes) { bytes.resize(texture.bytes); }));
  }
}

TEST(Device, SamplersFollowTheOpenClFormulas) {
  using enum AddressMode;
  using enum Filter;
  using enum SurfaceKind;
  // The texel at (i, j, k) of a 4 x 2 x 2 texture holds 1 + i + 4j + 8k.
  const std::tuple<SurfaceKind, Sampler, bool, std::array<float, 3>, float> cases[] = {
      {texture_1d, {clamp_to_edge, nearest}, false, {9}, 4},
      {texture_1d, {clamp_to_edge, nearest}, false, {-HUGE_VALF}, 1},
      {texture_1d, {clamp_to_border, nearest}, false, {-0.25}, 0},
      {texture_1d, {clamp_to_border, linear}, false, {3.75}, 3},
      {texture_1d, {repeat, nearest}, true, {-0.125}, 4},
      {texture_1d, {repeat, nearest}, true, {-1e-10}, 1},
      {texture_1d, {repeat, linear}, true, {2}, 2.5},
      {texture_1d, {mirror, nearest}, true, {1.375}, 3},
      {texture_1d, {mirror, linear}, true, {-0.25}, 1.5},
      {texture_2d, {clamp_to_edge, linear}, false, {1.75, 1}, 4.25},
      {texture_2d, {clamp_to_edge, nearest}, true, {0.5, 0.5}, 7},
      {texture_3d, {clamp_to_edge, linear}, false, {1, 1, 0.75}, 5.5},
      {texture_1d_array, {clamp_to_border, linear}, false, {1, 7}, 5.5},
      {texture_2d_array, {repeat, nearest}, true, {0, 0, 0.75}, 9},
  };
  std::vector<float> texels(16);
  std::iota(texels.begin(), texels.end(), 1);
  // At the smaller scale, texels and results are normal but their weighted parts are not.
  for (const float scale : {1.0F, 0x1p-126F})
    for (const auto& [kind, sampler, normalized, at, expected] : cases) {
      Rig rig;
      rig.launch.group_size[0] = 1;
      const Surface out = rig.bind(0, Words(1));
      rig.bind(1, std::vector{at[0], at[1], at[2], 0.0F});
      const Surface memory = rig.buffer(with(texels, [&](auto& all) {
        for (float& texel : all)
          texel *= scale;
      }));
      rig.launch.resources[0] = {.kind = kind,
                                 .base = memory.base,
                                 .bytes = memory.bytes,
                                 .format = {DataFormat::x32_float},
                                 .extent = {4, 2, 2},
                                 .row_pitch = 16,
                                 .slice_pitch = 32};
      rig.launch.samplers[0] = sampler;
      FetchInstruction sample = fetch(FetchOp::SAMPLE, 3, 2);
      sample.normalized.fill(normalized);
      ASSERT_EQ(
          rig.run(assemble({fetches({fetch(FetchOp::VFETCH, 2, 0, abi::cached_uav_resource + 1)}),
                            fetches({sample}), store(3, 0)})),
          "");
      EXPECT_EQ(rig.read<float>(out)[0], expected * scale) << at[0];
    }
}

TEST(Device, RefusesWhatItCannotRun) {
  using enum CfOp;
  const std::pair<std::string, Code> cases[] = {
      {"Juniper has neither doubles nor FMA", {set(0, FMA, {})}},
      {"does not follow the structure",
       {flow(PUSH, 1), flow(JUMP, 3), flow(ELSE, 3), flow(POP, 4, 1)}},
      {"does not follow the structure", {flow(JUMP, 0)}},
      {"recursive", {flow(CALL, 0)}},
      {"only LOOP_END may jump backwards", {{.op = JUMP, .condition = CfCondition::never}}},
      {"only branches and loops", {{.condition = CfCondition::never}}},
      {"only a pixel kernel", {flow(KILL, 1)}},
      {"only a pixel kernel", {set(0, INTERP_LOAD_P0, {})}},
      {"only a pixel kernel", {fetches({fetch(FetchOp::GET_GRADIENTS_H, 0, 0)})}},
      {"only a LOOP_START", {with(store(0, 0), [](auto& cf) { cf.output.relative = true; })}},
      {"must meet again",
       {{.op = JUMPTABLE, .target = 2, .jump_table = 4},
        {.end_of_program = true},
        {.end_of_program = true}}},
  };
  Rig rig({.chip = "juniper"});
  for (const auto& [message, code] : cases)
    EXPECT_PRED_FORMAT2(IsSubstring, message, rig.run(assemble(code)));
  rig.launch.lds_bytes = 40000;
  EXPECT_PRED_FORMAT2(IsSubstring, "40000 bytes of local memory", rig.run(assemble({})));
  rig.launch.group_size = {64, 64, 1};
  EXPECT_PRED_FORMAT2(IsSubstring, "1 to 1024 work-items", rig.run(assemble({})));
}

TEST_P(EachEngine, TheCallersFloatingPointModeNeitherMattersNorChanges) {
  const Surface out = rig.bind(0, Words(1));
  const Kernel kernel =
      assemble({set(2, ADD, {source(sel::float_one), literal}, 0x30000000), store(2, 3)});
  std::fesetround(FE_UPWARD);
  std::feclearexcept(FE_ALL_EXCEPT);
  const auto executable = rig.device->load(kernel);
  const unsigned before = _mm_getcsr();
  EXPECT_TRUE(rig.device->run(**executable, rig.launch));
  EXPECT_EQ(_mm_getcsr(), before);
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(rig.read<float>(out)[0], 1);
}

TEST(Device, AutoInterpretsShortLaunchesAndCompilesHotOnes) {
  Rig rig({Tiering::adaptive});
  const Surface out = rig.bind(0, Words(400));
  const std::shared_ptr<Executable> executable = *rig.device->load(counting_kernel(1000));
  ASSERT_TRUE(rig.device->run(*executable, rig.launch));
  const Variant& variant = *executable->variants[0];
  EXPECT_FALSE(variant.offered_to_jit);
  rig.launch.group_count[0] = 400;
  for (bool compiled = false; !compiled;) {
    compiled = variant.native != nullptr;
    std::memset(rig.device->memory().at(out.base), 0, out.bytes);
    ASSERT_TRUE(rig.device->run(*executable, rig.launch));
    ASSERT_TRUE(variant.offered_to_jit);
    ASSERT_EQ(rig.read(out), Words(400, 1000));
  }
}

TEST(Device, SurvivesForkAndExitWhileThreadsAndTheJitAreBusy) {
  Rig rig({Tiering::adaptive});
  const Surface out = rig.bind(0, Words(400));
  rig.launch.group_count[0] = 400;
  for (std::uint32_t round = 0; round < 4; ++round) {
    const std::shared_ptr<Executable> executable = *rig.device->load(counting_kernel(300));
    ASSERT_TRUE(rig.device->run(*executable, rig.launch));
    std::fflush(nullptr);
    const pid_t child = fork();
    if (child == 0) {
      is_forked_child = true;
      const std::uint32_t limit = 300 << round;
      std::exit(rig.run(counting_kernel(limit)).empty() && rig.read(out) == Words(400, limit) ? 0
                                                                                              : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }
}

TEST(Memory, ReusesAndJoinsWhatIsReleased) {
  const std::unique_ptr<Memory> memory = std::move(*Memory::create(1 << 20));
  const std::array blocks{*memory->allocate(300001), *memory->allocate(300000),
                          *memory->allocate(300000)};
  EXPECT_NE(blocks[0], 0);
  EXPECT_EQ(blocks[1] % Memory::alignment, 0);
  EXPECT_GT(blocks[1], blocks[0] + 300000);
  EXPECT_FALSE(memory->allocate(300000));
  EXPECT_FALSE(memory->allocate(UINT64_MAX));
  for (const unsigned index : {0, 2, 1})
    memory->release(blocks[index]);
  EXPECT_EQ(*memory->allocate(1000000), blocks[0]);
}

} // namespace
} // namespace taiga::device::testing
