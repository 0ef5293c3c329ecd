#include "isa/chip_file.h"
#include "isa/chip_parameters.h"
#include "isa/chip_timing.h"
#include "support/files.h"
#include "support/text.h"

#include <cstdlib>
#include <fmt/format.h>
#include <gtest/gtest.h>

namespace taiga::isa {
namespace {

using testing::IsSubstring;

std::string refusal(const std::vector<std::string>& changes) {
  const auto chip = change_chip(known_chips()[0], changes);
  return chip ? "accepted" : chip.error().message;
}

TEST(Chip, BuiltInChipsHaveTheirPublishedPeaks) {
  struct Peaks {
    const char* chip;
    double gflops, gb_per_s;
  };
  for (const auto& [name, gflops, gb_per_s] : {Peaks{"cypress", 2720, 153.6},
                                               {"juniper", 1360, 76.8},
                                               {"redwood", 620, 64},
                                               {"cedar", 104, 12.8},
                                               {"hd5850", 2088, 128},
                                               {"hd5750", 1008, 73.6},
                                               {"barts", 2016, 134.4},
                                               {"turks", 768, 64},
                                               {"caicos", 240, 28.8},
                                               {"palm", 78.72, 8.5},
                                               {"sumo", 480, 29.9}}) {
    const Chip chip = *find_chip(name);
    EXPECT_NEAR(2.5e-3 * chip.wavefront_size * chip.compute_units * chip.engine_mhz, gflops, 0.1)
        << name;
    EXPECT_NEAR(4e-3 * chip.memory_channels * chip.memory_transfers_per_clock * chip.memory_mhz,
                gb_per_s, 0.1)
        << name;
  }
}

TEST(Chip, BuiltInChipsKeepTheRules) {
  for (const Chip& chip : known_chips()) {
    EXPECT_TRUE(check_consistency(chip)) << chip.base;
    for (const ChipParameter& parameter : chip_parameters())
      EXPECT_TRUE(parameter.allows(parameter.get(chip))) << chip.base << ' ' << parameter.key;
  }
}

TEST(Chip, AChangeLeavesTheOriginalAlone) {
  const Chip original = known_chips()[0];
  const double before = original.timing->l2_latency;
  const Chip chip = *change_chip(original, {"l2_latency=1", " l2_latency = 7.5", "memory_mib=2048",
                                            "has_fp64=false", "compute_units=1"});
  EXPECT_EQ(chip.timing->l2_latency, 7.5);
  EXPECT_EQ(chip.memory_bytes, 1UL << 31);
  EXPECT_FALSE(chip.has_fp64);
  EXPECT_EQ(chip.shader_engines, 1U);
  EXPECT_EQ(original.timing->l2_latency, before);
}

TEST(Chip, ImpossibleChipsAreRefusedByName) {
  for (const ChipParameter& parameter : chip_parameters())
    for (const double value : {parameter.least - 1, parameter.most + 1})
      EXPECT_PRED_FORMAT2(IsSubstring, fmt::format("\"{}\" must be", parameter.key),
                          refusal({fmt::format("{}={}", parameter.key, value)}));
  const std::pair<std::vector<std::string>, const char*> cases[] = {
      {{"compute_units=2", "shader_engines=4"}, "\"shader_engines\" must be at most"},
      {{"max_wavefronts=3"}, "\"max_wavefronts\" must hold"},
      {{"l1_bytes=512", "cache_ways=16"}, "\"l1_bytes\" must hold"},
      {{"l2_bytes=16384", "cache_ways=64"}, "\"l2_bytes\" must hold"},
      {{"l1_latency=nan"}, "must be a number"},
      {{"l1_latency="}, "must be a number"},
      {{"l1_latency"}, "is not KEY=VALUE"},
      {{"base=cedar"}, "--chip"},
      {{"l1_byte=4096"}, "the nearest is \"l1_bytes\""}};
  for (const auto& [changes, cause] : cases)
    EXPECT_PRED_FORMAT2(IsSubstring, cause, refusal(changes));
}

TEST(Chip, TheManualListsEveryParameter) {
  const auto manual = read_file(fmt::format("{}/docs/chips.md", std::getenv("TAIGA_SOURCE_DIR")));
  ASSERT_TRUE(manual);
  for (const ChipParameter& parameter : chip_parameters()) {
    const auto value = fmt::format("{} {}", parameter.spell(parameter.cypress), parameter.unit);
    const auto row = fmt::format("| `{}` | {} | {} | {} | {} |", parameter.key, parameter.meaning,
                                 trim(value), parameter.range(), parameter.source);
    EXPECT_NE(manual->find(row), std::string::npos) << row;
  }
}

TEST(Chip, ABoardsNameIsMeasuredAsAFileWouldHoldIt) {
  const auto named = [](const std::string& latin1) {
    const auto chip = change_chip(known_chips()[0], {"board=" + latin1});
    return chip ? chip->board : chip.error().message;
  };
  EXPECT_EQ(named("Caf\xE9"), "Caf\uFFFD");
  EXPECT_EQ(named(std::string(22, '\xE9')), "\"board\" must be a text of 1 to 64 bytes");
}

TEST(Chip, AFileOfVersion1Opens) {
  const auto chip =
      read_chip_file(fmt::format("{}/isa/stored/chip-1.json", std::getenv("TAIGA_SOURCE_DIR")));
  ASSERT_TRUE(chip) << chip.error().message;
  EXPECT_EQ(chip->name, "CypressW32");
  EXPECT_EQ(chip->board, "A small board");
  EXPECT_EQ(chip->compute_units, 3U);
  EXPECT_EQ(chip->memory_bytes, 768U << 20);
  EXPECT_EQ(chip->memory_channels, 3U);
  EXPECT_EQ(chip->timing->l1_bytes, 8192U);
}

TEST(Chip, ACompleteFileFromBeforeNewerParametersOpens) {
  const auto chip =
      read_chip_file(fmt::format("{}/isa/stored/chip-2.json", std::getenv("TAIGA_SOURCE_DIR")));
  ASSERT_TRUE(chip) << chip.error().message;
  EXPECT_EQ(chip->name, "Redwood");
  EXPECT_EQ(chip->timing->l2_line_cycles, 1.8);
  EXPECT_EQ(chip->timing->gds_cycles, known_chips()[0].timing->gds_cycles);
}

} // namespace
} // namespace taiga::isa
