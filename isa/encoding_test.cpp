#include "isa/disassemble.h"
#include "isa/testing/build_code.h"

namespace taiga::isa::testing {
namespace {

using ::testing::IsSubstring;

Kernel sample() {
  CfInstruction first =
      clause({bundle({alu(AluOp::MULADD_IEEE, 2, y,
                          {source(sel::kcache[2] + 1, z), source(1), source(sel::literal)}),
                      alu(AluOp::RECIP_IEEE, 127, x, {AluSource{0, w, false, true, true}})},
                     {0x40400000})});
  first.kcache[2] = {KcacheMode::lock16, 3, 2};
  first.bundles[0].instructions[1].origin = 1;
  return assemble({flow(CfOp::LOOP_START_DX10, 3), first, flow(CfOp::LOOP_END, 1),
                   fetches({fetch(FetchOp::VFETCH, 3, 2, 155)}), rat(RatOp::STORE_RAW, 11, 3, 0)},
                  {.name = "sample",
                   .registers = 4,
                   .metadata = ";x",
                   .files = {"a.cl"},
                   .origins = {{}, {5, 0, 7, 1}},
                   .loop_constants = {0, 9},
                   .boolean_constants = 5,
                   .comparisons = {Comparison::less}});
}

// The expected words were put together from the manual's field tables.
TEST(Encoding, PutsFieldsWhereTheManualDoes) {
  const std::vector<std::uint32_t> words = sample().words;
  const std::vector<std::uint32_t> control_flow{
      4,          0x81800000, 0x40C00000, 0xB0000008, 7,          0xA0080000, 1,
      0x81400000, 10,         0x80400000, 0xC001A02B, 0x95C0F000, 0,          0x80200000};
  EXPECT_EQ(std::vector(words.begin(), words.begin() + 14), control_flow);
  EXPECT_EQ(words[14], 0x00002901);
  EXPECT_EQ(words[15] & ~(7U << 18), 0x204300FD);
  EXPECT_EQ(words[18], 0x40400000);
  EXPECT_EQ(words[20], 0x00029B40);
  EXPECT_EQ(words[21], 0x188D1003);
}

TEST(Encoding, AWaveSyncHasItsOperandsInPlaceOfAnAddress) {
  const WaveSync sync{WaveSync::Operation::barrier, 0x155, true, 17, 1, 2};
  const Kernel kernel = assemble({{.op = CfOp::GLOBAL_WAVE_SYNC, .sync = sync}});
  EXPECT_EQ(kernel.words[0], 0xA6110155);
  EXPECT_EQ(kernel.words[1], 0x87800000);
}

TEST(Encoding, OriginsSurvive) {
  EXPECT_EQ((*decode(sample()))[1].bundles[0].instructions[1].origin, 1);
}

TEST(Encoding, RefusesWhatItCannotExpress) {
  const AluInstruction move = alu(AluOp::MOV, 0, x);
  const std::pair<std::string, CfInstruction> cases[] = {
      {"another unit", clause({{{with(move, [](auto& in) { in.unit = trans_unit; })}}})},
      {"does not fit", clause({bundle({alu(AluOp::MOV, 128, x)})})},
      {"1 to 128 slots", clause(std::vector(129, bundle({move})))},
      {"no absolute value",
       clause({bundle({alu(AluOp::MULADD, 0, x, {AluSource{.absolute = true}})})})},
      {"1 to 16", fetches({})},
      {"outside the program", flow(CfOp::JUMP, 9)},
  };
  for (const auto& [message, cf] : cases) {
    Kernel kernel;
    const Result<> encoded = encode({cf}, kernel);
    ASSERT_FALSE(encoded) << message;
    EXPECT_PRED_FORMAT2(IsSubstring, message, encoded.error().message);
  }
}

TEST(Decoding, NamesWhatIsMalformed) {
  const std::pair<std::string, std::vector<std::uint32_t>> cases[] = {
      {"before END_OF_PROGRAM", {0, 0x80000000}},
      {"unknown control-flow opcode 63", {0, 63 << 22}},
      {"control-flow opcode 21 is for the vertex", {0, 21 << 22}},
      {"OP2 opcode 218 is for the vertex", {1, 0xA0000000, 0x80000000, 218 << 7}},
      {"fetch opcode 1 is for the vertex", {2, 0x80600000, 0, 0, 1, 0, 0, 0}},
      {"outside the code", {9, 0xA0000000}},
      {"past the end of its clause", {1, 0xA0000000, 0, 25 << 7}},
      {"unknown OP2 opcode 7", {1, 0xA0000000, 0x80000000, 7 << 7}},
      {"literals run past", {1, 0xA0000000, 0x800000FD, 25 << 7}},
      {"need the t unit", {1, 0xA0040000, 0, 141 << 7, 0x80000000, 142 << 7}},
      {"even slot", {1, 0x80600000, 0, 0, 0, 0}},
  };
  for (const auto& [message, words] : cases) {
    const Result<Code> code = decode({.words = words});
    ASSERT_FALSE(code) << message;
    EXPECT_PRED_FORMAT2(IsSubstring, message, code.error().message);
  }
}

TEST(Disassemble, ListsInAmdsStyle) {
  EXPECT_PRED_FORMAT2(IsSubstring, R"(00 LOOP_START_DX10 ADDR(3)
01 ALU: ADDR(7) CNT(3) KCACHE2(CB3:32-47)
      0  y: MULADD_IEEE R2.y,  KC2[1].z,  R1.x,  (0x40400000, 3f).x
         t: RECIP_IEEE  T0.x,  -|R0.w|
02 LOOP_END ADDR(1)
03 TEX: ADDR(10) CNT(1)
      1  VFETCH R3, R2.x, fc155 FORMAT(32_32_32_32) MINI(1)
04 MEM_RAT_CACHELESS_STORE_RAW: RAT(11)[R0], R3 ELEM_SIZE(3)
05 NOP
END_OF_PROGRAM
)",
                      *disassemble(sample()));
}

TEST(ProgramBinary, SurvivesARoundTripAndRefusesAnyDamage) {
  const Program program{ProgramKind::library, "Cypress", "-DX", {sample()}, "il",
                        {{"a.cl", "text"}},   "bytes"};
  const std::string bytes = save_program(program);
  EXPECT_EQ(*load_program(bytes), program);
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    EXPECT_FALSE(load_program(bytes.substr(0, i))) << i;
    EXPECT_FALSE(load_program(with(bytes, [&](std::string& copy) { copy[i] ^= 4; }))) << i;
  }
  EXPECT_PRED_FORMAT2(
      IsSubstring, "format version 99",
      load_program(with(bytes, [](std::string& copy) { copy[8] = 99; })).error().message);
}

} // namespace
} // namespace taiga::isa::testing
