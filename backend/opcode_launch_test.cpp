// Opcodes whose results show only across many work-items.
#include "backend/testing/bench.h"

#include <algorithm>
#include <cmath>
#include <fmt/format.h>
#include <gtest/gtest.h>
#include <random>

namespace taiga::backend::testing {
namespace {

TEST(IlOpcodes, AnAppendCounterHandsOutEachPlaceOnce) {
  const Words result =
      run(compiled("il_cs_2_0 append_buf_alloc_id(0) r0.x inot g[r0.x].x, r0.x end"),
          Words(std::size_t{4} * 64000), 64, 1000);
  for (unsigned place = 0; place < 64000; ++place)
    ASSERT_EQ(result[std::size_t{4} * place], ~place);
}

TEST(IlOpcodes, OwnerWritesLds) {
  const auto exchange = [](std::string_view suffix, std::string_view owner) {
    return run(compiled(fmt::format(R"(il_cs_2_0
      dcl_num_thread_per_blk 4
      dcl_lds_size_per_thread 8
      dcl_lds_sharing_mode _wavefrontRel
      dcl_literal l0, 3, 4, 0, 0
      lds_write_vec_lOffset(4) mem, g[vaTid.x]
      fence_threads_lds
      {}
      mov r0.y, l0.y
      lds_read_vec{} g[vaTid.x], r0.xy
      end)",
                                    owner, suffix)),
               {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}, 4);
  };
  EXPECT_EQ(exchange("", "ixor r0.x, vTid, l0.x"),
            (Words{12, 13, 14, 15, 8, 9, 10, 11, 4, 5, 6, 7, 0, 1, 2, 3}));
  EXPECT_EQ(exchange("_neighborExch", "mov r0.x, vTid"),
            (Words{0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15}));
}

TEST(IlOpcodes, SharedRegistersPassBetweenTheWavefrontsOfASimd) {
  const Words result = run(compiled(R"(il_cs_2_0
    dcl_num_thread_per_group 128
    dcl_shared_temp sr2
    dcl_literal l0, 64, 0, 0, 0
    uge r0.x, vTid, l0.x
    if_logicalnz r0.x
      mov sr1.z, vTid
    endif
    fence_threads_sr
    mov g[vTid.x].x, sr1.z
    end)"),
                           Words(512), 128);
  for (std::size_t thread = 0; thread < 128; ++thread)
    EXPECT_EQ(result[4 * thread], 64 + thread % 64);
}

TEST(IlOpcodes, SharedRegistersAreInitializedForALaterLaunch) {
  const isa::Kernel initializer = compiled("il_cs_2_0 init_shared_registers end");
  run(initializer, {0, 12, bits(2), 0}, 64);
  run(initializer, {3, 9, bits(4), 0}, 64);
  const Words result = run(compiled(R"(il_cs_2_0
    dcl_shared_temp sr10
    mov g[0], sr2
    mov g[1], sr3
    mov g[2], sr8
    mov g[3], sr9
    end)"),
                           Words(16), 1);
  const unsigned ones = ~0U, outside = bits(2), inside = bits(4);
  EXPECT_EQ(result, (Words{ones, outside, ones, ones, ones, inside, ones, ones, ones, inside, ones,
                           ones, ones, outside, ones, ones}));
}

TEST(IlOpcodes, EveryElementOfALargeImmediateBufferIsFound) {
  constexpr unsigned elements = 300, threads = 640;
  Words table(std::size_t{4} * elements);
  std::ranges::generate(table, std::mt19937(1));
  const isa::Kernel kernel =
      compiled(fmt::format("il_cs_2_0 dcl_immed_cb {} {} mov g[vaTid.x], icb[vaTid.x] end",
                           table.size(), fmt::join(table, " ")));
  table.resize(std::size_t{4} * threads);
  EXPECT_EQ(run(kernel, Words(table.size(), 7), 64, threads / 64), table);
}

// The specification promises no values, only these properties.
TEST(IlOpcodes, NoiseIsBoundedCentredAndSmooth) {
  constexpr unsigned points = 4096;
  for (unsigned axes = 1; axes <= 4; ++axes) {
    SCOPED_TRACE(axes);
    const isa::Kernel kernel = compiled(fmt::format(R"(il_cs_2_0
      dcl_literal l0, 0.01, 0.01, 0.01, 0.01
      mov r0, g[vaTid.x]
      add r1, r0, l0
      add r2, r1, l0
      noise_type(perlin{0}d) g[vaTid.x].x, r0
      noise_type(perlin{0}d) g[vaTid.x].y, r1
      noise_type(perlin{0}d) g[vaTid.x].z, r2
      end)",
                                                    axes));
    Words memory(std::size_t{4} * points);
    std::mt19937 random(axes);
    std::ranges::generate(
        memory, [&] { return bits(std::uniform_real_distribution(-500.F, 500.F)(random)); });
    memory = run(kernel, memory, 64, points / 64);
    double sum = 0, squares = 0;
    for (std::size_t point = 0; point < points; ++point) {
      const auto at = [&](unsigned step) { return std::bit_cast<float>(memory[4 * point + step]); };
      ASSERT_LE(std::abs(at(0)), 1);
      ASSERT_NEAR(at(1), (at(0) + at(2)) / 2, 0.003);
      sum += at(0);
      squares += at(0) * at(0);
    }
    EXPECT_NEAR(sum / points, 0, 0.02);
    EXPECT_GT(std::sqrt(squares / points), 0.05);
  }
}

TEST(IlOpcodes, DoubleDivisionAndRootAreCorrectlyRounded) {
  constexpr std::size_t pairs = 1 << 16;
  std::mt19937_64 random(1);
  const auto hard = [&] {
    constexpr std::uint64_t exponents[] = {0, 1, 2, 50, 1022, 1023, 1024, 1060, 2045, 2046, 2047};
    const std::uint64_t fractions[] = {0,        1,        random() % 8,  ~(random() % 4),
                                       random(), random(), random() << 40};
    const std::uint64_t exponent =
        random() % 2 == 0 ? exponents[random() % std::size(exponents)] : random() % 2048;
    return random() << 63 | exponent << 52 |
           (fractions[random() % std::size(fractions)] & ~0UL >> 12);
  };
  Words memory;
  for (std::size_t i = 0; i < 2 * pairs; ++i) {
    const std::uint64_t value = hard();
    memory.insert(memory.end(), {unsigned(value), unsigned(value >> 32)});
  }
  const Words result =
      run(compiled("il_cs_2_0 mov r0, g[vaTid.x] ddiv r1.xy, r0.xy, r0.zw dsqrt r1.zw, r0.xy "
                   "mov g[vaTid.x], r1 end"),
          memory, 64, pairs / 64);
  const auto at = [](const Words& words, std::size_t i) {
    return std::bit_cast<double>(std::uint64_t{words[2 * i + 1]} << 32 | words[2 * i]);
  };
  const auto text = [](double value) {
    return std::isnan(value) ? "nan" : fmt::format("{:a}", value);
  };
  for (std::size_t i = 0; i < 2 * pairs; i += 2) {
    const double a = at(memory, i), b = at(memory, i + 1);
    ASSERT_EQ(text(at(result, i)), text(a / b)) << text(a) << " / " << text(b);
    ASSERT_EQ(text(at(result, i + 1)), text(std::sqrt(a))) << "sqrt " << text(a);
  }
}

} // namespace
} // namespace taiga::backend::testing
