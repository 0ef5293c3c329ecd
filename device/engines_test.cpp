#include "device/jit/client.h"
#include "device/observer.h"
#include "device/plan/lower.h"
#include "device/testing/random_program.h"
#include "isa/disassemble.h"
#include "isa/validate.h"

#include <set>

namespace taiga::device::testing {
namespace {

using Mix = RandomProgram::Mix;
constexpr unsigned programs = 48;

/// Seeds move on with --gtest_random_seed, for longer hunts.
unsigned first_seed() { return GTEST_FLAG_GET(random_seed) * programs; }

/// All that the program wrote.
Words outcome(Engine engine, unsigned seed, Mix mix = Mix::everything,
              std::vector<Observer*> observers = {}) {
  using P = RandomProgram;
  P program(seed, mix);
  if (mix != Mix::race_free) engine.threads = 1;
  Rig rig(engine);
  rig.observers = std::move(observers);
  const auto words = [&](std::size_t count) {
    Words result(count);
    std::ranges::generate(result, [&] { return program.word(); });
    return result;
  };
  constexpr std::array<std::uint32_t, 3> shapes[] = {{64, 1, 1}, {100, 1, 1}, {16, 8, 1},
                                                     {8, 9, 1},  {4, 20, 1},  {7, 5, 1}};
  Launch& launch = rig.launch;
  launch.group_size = shapes[program.below(std::size(shapes))];
  launch.group_count[0] = 2;
  if (mix == Mix::race_free) {
    // Many small groups give every thread some.
    launch.group_size = {4, 2, 1};
    launch.group_count[0] = P::max_items / 8;
  }
  const Words constants = words(64),
              shape{launch.group_size[0], launch.group_size[0] * launch.group_size[1]};
  launch.constant_buffers = {constants, shape};
  launch.lds_bytes = shape[1] * 4;
  launch.global_buffer = rig.bind(P::input_uav, words(600));
  const Surface output =
      rig.bind(P::output_uav, Words(std::size_t{P::max_regions + 8} * P::region_dwords));
  bind_uav(launch, isa::Abi::taiga, isa::abi::arena_uav, output);
  const Surface atomics = rig.bind(P::atomic_uav, words(48));

  Surface& texture = launch.resources[P::texture] = launch.global_buffer;
  texture.kind = SurfaceKind(unsigned(SurfaceKind::texture_1d) + program.below(5));
  texture.format = {isa::DataFormat(std::array{1, 14, 16, 26, 35}[program.below(5)]),
                    isa::NumberFormat(program.below(3))};
  texture.extent = {5, 4, 3};
  texture.row_pitch = 80;
  texture.slice_pitch = 320;
  launch.samplers[0] = {AddressMode(program.below(4)), Filter(program.below(2))};

  EXPECT_EQ(rig.run(program.kernel), "");
  Words result = rig.read(output);
  std::ranges::copy(rig.read(atomics), std::back_inserter(result));
  return result;
}

TEST(Engines, RandomProgramsAreLegalAndCoverEveryOpcode) {
  std::set<std::string_view> alu, lds, rat, fetch;
  for (unsigned seed = 0; seed < programs; ++seed) {
    const isa::Kernel kernel = RandomProgram(seed).kernel;
    ASSERT_EQ(isa::validate(kernel, *isa::find_chip("cypress")), std::vector<std::string>{})
        << seed;
    const Result<isa::Code> code = isa::decode(kernel);
    isa::Kernel again = kernel;
    ASSERT_TRUE(isa::encode(*code, again));
    EXPECT_EQ(again.words, kernel.words);
    for (const isa::CfInstruction& cf : *code) {
      rat.insert(info(cf.output.rat_op).name);
      for (const isa::FetchInstruction& in : cf.fetches)
        fetch.insert(info(in.op).name);
      for (const isa::Bundle& bundle : cf.bundles) {
        for (const isa::AluInstruction& in : bundle.instructions) {
          alu.insert(info(in.op).name);
          lds.insert(info(in.lds_op).name);
        }
      }
    }
  }
  // Those for pixels, and the one that needs its wavefronts in order, are in listings_test.cpp.
  const auto is_apart = [](std::string_view name) {
    return name.starts_with("INTERP_") || name.starts_with("GET_GRADIENTS_") ||
           name == "GET_COMP_TEX_LOD" || name == "ORDERED_ALLOC_RET";
  };
  const auto expect_all = [&](const auto& table, const std::set<std::string_view>& seen) {
    for (const auto& row : table)
      EXPECT_NE(seen.contains(row.name), is_apart(row.name)) << row.name;
  };
  expect_all(isa::alu_ops, alu);
  expect_all(isa::lds_ops, lds);
  expect_all(isa::rat_ops, rat);
  expect_all(isa::fetch_ops, fetch);
}

TEST(Engines, AgreeBitForBitOnRandomPrograms) {
  for (unsigned seed = first_seed(); seed < first_seed() + programs; ++seed) {
    const Words expected = outcome({}, seed);
    for (const Engine& engine : all_engines()) {
      const Words actual = outcome(engine, seed);
      const auto [wanted, got] = std::ranges::mismatch(expected, actual);
      EXPECT_TRUE(wanted == expected.end())
          << "seed " << seed << ", " << engine.name() << ": dword " << wanted - expected.begin()
          << " is " << std::hex << *got << ", not " << *wanted << "\n"
          << *isa::disassemble(RandomProgram(seed).kernel);
    }
  }
}

TEST(Engines, AgreeOnRandomControlFlow) {
  for (unsigned seed = first_seed(); seed < first_seed() + programs; ++seed)
    for (const Engine& engine : {Engine{Tiering::jit}, Engine{Tiering::random_handover}})
      EXPECT_TRUE(outcome({}, seed, Mix::control_flow) == outcome(engine, seed, Mix::control_flow))
          << engine.name() << ", seed " << seed;
}

TEST(Engines, AgreeOnSeveralThreads) {
  for (unsigned seed = first_seed(); seed < first_seed() + programs / 2; ++seed) {
    const Words expected = outcome({.threads = 1}, seed, Mix::race_free);
    for (const Tiering tiering : {Tiering::interpreter, Tiering::random_handover}) {
      const Engine engine{.tiering = tiering, .threads = 4};
      EXPECT_TRUE(outcome(engine, seed, Mix::race_free) == expected)
          << engine.name() << ", seed " << seed;
    }
  }
}

TEST(Engines, WatchingChangesNoResult) {
  struct Onlooker final : Observer {
    Subscription begin_execution(const Execution& /*execution*/) override {
      return {true, true, true, true};
    }
  } onlooker;
  for (unsigned seed = first_seed(); seed < first_seed() + programs; ++seed)
    EXPECT_TRUE(outcome({}, seed, Mix::everything, {&onlooker}) == outcome({}, seed)) << seed;
}

// This much can be checked on a processor that cannot run the result.
TEST(Engines, TheJitGeneratesCodeForAvx512) {
  for (unsigned seed = first_seed(); seed < first_seed() + 8; ++seed) {
    const isa::Kernel kernel = RandomProgram(seed).kernel;
    Variant variant(std::move(*lower(kernel, *isa::decode(kernel), *isa::find_chip("cypress"),
                                     {.group_size = {seed % 2 == 0 ? 64U : 16U, 2, 1}})));
    const jit::Target target{HostVectors::avx512, seed % 4 < 2};
    const Result<> compiled =
        JitClient({.tiering = Tiering::jit, .jit_target = target}).prepare(variant);
    EXPECT_TRUE(compiled) << compiled.error().message;
    EXPECT_NE(variant.native.load(), nullptr);
  }
}

/// Chains of the operations whose results the JIT derives from strides and known bits.
isa::Kernel address_arithmetic(unsigned seed, unsigned results) {
  using namespace isa::testing;
  using enum isa::AluOp;
  std::mt19937 random(seed);
  const auto any = [&](const auto& choices) { return choices[random() % std::size(choices)]; };
  constexpr isa::AluOp ops[] = {ADD_INT,    SUB_INT,       LSHL_INT, LSHL_INT, LSHR_INT,
                                ASHR_INT,   AND_INT,       OR_INT,   XOR_INT,  MULLO_INT,
                                MUL_UINT24, MULADD_UINT24, NOT_INT};
  constexpr std::uint32_t literals[] = {1,  2,  3,  4,   5,        7,    8,   15,  16,       24,
                                        29, 31, 48, 255, 0xFFFFF8, ~15U, ~3U, ~0U, INT32_MAX};
  const isa::AluSource literal{isa::sel::literal},
      value = source(2), starts[] = {source(0, x), source(0, x), source(0, y), source(1, x)};
  isa::Code code{
      clause({bundle({alu(MULADD_UINT24, 3, x, {source(0, y), literal, source(0, x)})}, {64}),
              bundle({alu(MULADD_UINT24, 3, x, {source(1, x), literal, source(3)})}, {256})})};
  for (unsigned result = 0; result < results; ++result) {
    std::vector bundles{bundle({alu(MOV, 2, x, {any(starts)})})};
    for (unsigned count = 1 + random() % 4; count != 0; --count) {
      const isa::AluOp op = any(ops);
      const isa::AluSource other = op == NOT_INT || random() % 4 == 0 ? any(starts) : literal;
      bundles.push_back(bundle({alu(op, 2, x, {value, other, any(starts)})}, {any(literals)}));
    }
    bundles.push_back(bundle({alu(ADD_INT, 4, x, {source(3), literal})}, {result * 512}));
    code.push_back(clause(bundles));
    code.push_back(with(rat(isa::RatOp::STORE_RAW, 0, 2, 4), [](auto& cf) { cf.output.mask = 1; }));
  }
  return assemble(code);
}

TEST(Engines, AgreeOnAddressArithmetic) {
  constexpr unsigned results = 150;
  for (unsigned seed = first_seed(); seed < first_seed() + 4; ++seed) {
    std::vector<Words> outcomes;
    for (const Engine& engine : both_engines()) {
      Rig rig(engine);
      rig.launch.group_size = {std::array{64U, 16U, 8U, 48U}[seed % 4], 4, 1};
      rig.launch.group_count[0] = 2;
      const Surface output = rig.bind(0, Words(std::size_t{results} * 512));
      ASSERT_EQ(rig.run(address_arithmetic(seed, results)), "");
      outcomes.push_back(rig.read(output));
    }
    const auto agreeing = std::ranges::mismatch(outcomes[0], outcomes[1]).in1 - outcomes[0].begin();
    EXPECT_EQ(agreeing / 512, results) << "seed " << seed;
  }
}

TEST(Engines, DamagedCodeIsRefusedOrRunsHarmlessly) {
  unsigned refused = 0, ran = 0;
  for (unsigned seed = first_seed(); seed < first_seed() + 400; ++seed) {
    RandomProgram program(seed % 16);
    std::mt19937 random(seed);
    for (unsigned flips = 1 + random() % 12; flips != 0; --flips)
      program.kernel.words[random() % program.kernel.words.size()] ^= 1U << random() % 32;
    if (isa::disassemble(program.kernel)) isa::validate(program.kernel, *isa::find_chip("cedar"));
    Rig rig({.tiering = seed % 16 == 0 ? Tiering::jit : Tiering::interpreter,
             .instruction_budget = 10000});
    const Surface before = rig.buffer(Words(64, 7));
    const Surface target = rig.buffer(Words(64));
    const Surface after = rig.buffer(Words(64, 7));
    for (unsigned uav = 0; uav < 9; ++uav)
      bind_uav(rig.launch, isa::Abi::taiga, uav, target);
    ++(rig.run(program.kernel).empty() ? ran : refused);
    ASSERT_EQ(rig.read(before), Words(64, 7));
    ASSERT_EQ(rig.read(after), Words(64, 7));
  }
  EXPECT_GT(refused, 40);
  EXPECT_GT(ran, 40);
}

} // namespace
} // namespace taiga::device::testing
