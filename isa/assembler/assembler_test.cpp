#include "isa/assembler/mnemonics.h"
#include "isa/assembly.h"
#include "isa/disassemble.h"
#include "isa/encoding.h"
#include "support/testing/fuzz_seeds.h"

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <random>
#include <regex>

namespace taiga::isa {
namespace {

using ::testing::IsSubstring;

Result<Program> assembled(std::string_view text) {
  offer_fuzz_seed("assembly_text", text);
  return assemble(text, "k.s", known_chips()[0]);
}

/// The body starts on line 3.
std::string in_kernel(std::string_view body) {
  return fmt::format(".version 1\n.kernel \"k\"\n{}\nEND_OF_PROGRAM\n", body);
}

std::string listed(std::string_view body) {
  const auto program = assembled(in_kernel(body));
  return program ? *disassemble(program->kernels[0]) : program.error().message;
}

// The expected words were put together from the manual's field tables.
TEST(Assembler, PutsFieldsWhereTheManualDoes) {
  const auto program = assembled(in_kernel(R"(
    0 LOOP_START_DX10 ADDR(3)
    1 ALU: KCACHE2(CB3:32-47)
        0 y: MULADD_IEEE R2.y, KC2[1].z, R1.x, 3.0
          t: RECIP_IEEE T0.x, -|R0.w|
      LOOP_END ADDR(1)
    3 TEX:
        VFETCH R3, R2.x, fc155 FORMAT(32_32_32_32)
      MEM_RAT_CACHELESS_STORE_RAW: RAT(11)[R0], R3 ELEM_SIZE(3)
      NOP)"));
  ASSERT_TRUE(program) << program.error().message;
  const Kernel& kernel = program->kernels[0];
  const std::vector<std::uint32_t> start{
      4,  0x81800000, 0x40C00000, 0xB0000008, 7, 0xA0080000, 1,          0x81400000,
      10, 0x80400000, 0xC001A02B, 0x95C0F000, 0, 0x80200000, 0x00002901, 0x204300FD};
  EXPECT_EQ(std::vector(kernel.words.begin(), kernel.words.begin() + 16), start);
  EXPECT_EQ(kernel.words[18], 0x40400000U);
  EXPECT_EQ(kernel.words[21], 0x188D1003U);
  EXPECT_EQ(std::pair(kernel.registers, kernel.stack_size), std::pair(4U, 1U));
  EXPECT_EQ(kernel.origins[kernel.slot_origins[8]].line, 7U);
}

TEST(Assembler, DoesTheBookkeeping) {
  constexpr std::pair<std::string_view, std::string_view> cases[] = {
      {"ALU\n x: ADD R1.x, 0, -0.5\n y: ADD_INT R1.y, -1, -7\n z: MUL R1.z, 1.0, -7",
       "0.0f,  -0.5\n         y: ADD_INT     R1.y,  -1,  (0xFFFFFFF9, -nanf).x\n         z: MUL    "
       "     R1.z,  1.0f,  (0xFFFFFFF9, -nanf).x"},
      {"ALU\n x: MOV R1.x, (5).x\n y: MOV R1.y, (2.5).x", "(0x40200000, 2.5f).y"},
      {"ALU\n x: MOV R1.x, R2.x\n y: MOV R1.y, R3.x", "VEC_120"},
      {"ALU\n 7 y: MOV ____, 1\n t: MOV ____, 1\n 7 x: ADD R0.x, PV7.y, PS7", "R0.x,  PV.y,  PS"},
      {"ALU: ADDR(32) CNT(9)\n x: NOP ____\n ALU: ADDR(32)\n x: NOP ____",
       "01 ALU: ADDR(33) CNT(1)"},
      {"ALU_PUSH_BEFORE\n x: NOP ____\n JUMP POP_CNT(1) ADDR(50)\n POP POP_CNT(1) ADDR(50)\n 50 "
       "NOP",
       "JUMP POP_CNT(1) ADDR(3)"},
      {"GDS\n GDS_ADD_RET R1.x___, R0.xy0",
       "00 GDS: ADDR(2) CNT(1)\n      0  GDS_ADD_RET R1.x___, R0.xy0"},
  };
  for (const auto& [body, part] : cases)
    EXPECT_PRED_FORMAT2(IsSubstring, std::string(part), listed(body));
}

TEST(Assembler, NamesThePlaceAndTheRule) {
  constexpr std::pair<std::string_view, std::string_view> cases[] = {
      {"ALU\n x: MULADD_IEE R0.x, 1, 1, 1",
       "k.s:4:5: error: unknown instruction 'MULADD_IEE'; did you mean 'MULADD_IEEE'?"},
      {"ALU\n MOV R0.x, 1", "4:2: error: an ALU instruction starts with its unit"},
      {"x: MOV R0.x, 1", "3:1: error: an ALU instruction belongs in an ALU clause"},
      {"ALU\n x: ADD R0.x, 1", "ADD takes 2 source(s)"},
      {"ALU\n x: MOV R128.x, 1", "4:10: error: a register must be from 0 to 127"},
      {"ALU\n x: MOV R0.x, 1 CLAMPED",
       "4:17: error: this instruction has no option 'CLAMPED'; did you mean 'CLAMP'?"},
      {"ALU\n x: MOV R0.y, 1", "unit x can only write channel x"},
      {"ALU\n x: SIN R0.x, 1", "only the t unit can run SIN"},
      {"ALU\n t: BCNT_INT R0.x, 1", "the t unit cannot run BCNT_INT"},
      {"ALU\n t: MOV R0.y, 1", "and y is free"},
      {"ALU\n y: MOV R0.y, 1\n x: MOV R0.x, 1", "5:2: error: a bundle uses each unit once"},
      {"ALU\n x: MULADD R0.x, 2, 3, 4\n y: ADD R0.y, 5, 6",
       "5:18: error: a bundle has at most four literals"},
      {"ALU\n x: MOV R0.x, (0x40400000, 5f).x", "two forms of this literal disagree"},
      {"ALU\n x: MULADD R0.x, |R1.x|, 1, 1",
       "4:2: error: a three-source instruction has no absolute value"},
      {"ALU\n x: MULADD R0.x, R1.x, R2.x, R3.x\n y: MOV R0.y, R4.x",
       "4:2: error: the bank swizzles do not fit the read ports"},
      {"ALU\n x: MOV R0.x, KC0[0].x", "4:2: error: the clause has not locked this constant"},
      {"ALU: KCACHE0(CB0:4-19)", "3:18: error: a kcache set locks 16 or 32 elements"},
      {"ALU\n 0 x: MOV R0.x, 1\n 1 x: MOV R0.x, PV.y", "5:4: error: PV and PS need a result"},
      {"ALU\n x: ADD_64 R0.x, R0.y, R0.y", "must fill xy or zw"},
      {".registers 2\nALU\n x: MOV R0.x, R2.x", "5:2: error: the register is beyond NUM_GPRS"},
      {"ALU", "3:1: error: an ALU clause has 1 to 128 slots"},
      {"JUMP ADDR(9)", "3:1: error: no instruction has the label 9"},
      {"1 NOP\n1 NOP", "4:3: error: another instruction has the label 1"},
      {"1 POP POP_CNT(1) ADDR(1)", "a pop has no matching push"},
      {"NOP\nEND_OF_PROGRAM\nNOP", "5:1: error: this comes after END_OF_PROGRAM"},
      {"TEX\n VFETCH R1, R0.x, fc0\n VFETCH R2, R1.x, fc0",
       "5:2: error: an address cannot come from a fetch of the same clause"},
      {"MEM_EXPORT_WRITE: VEC_PTR[0].yx__, R0", "has a mask"},
      {".lds_bytes 40000\nNOP", "2:1: error: the LDS size is 40000"},
      {".register 4", "unknown directive '.register'; did you mean '.registers'?"},
      {"EMIT_VERTEX", "EMIT_VERTEX is for the vertex, geometry and tessellation stages"},
      {".loop_constant 0, 4096, 0, 1", "the count of trips must be from 0 to 4095"},
      {".compare s1, below", "the comparisons are never, less,"},
      {"NOP\n.data 1, 5", "word 1 holds code"},
      {"NOP\n.data 2000000000, 5", "gaps of 2048 words"},
      {".metadata \"open", "never closed"},
  };
  for (const auto& [body, message] : cases)
    EXPECT_PRED_FORMAT2(IsSubstring, std::string(message), listed(body));
  constexpr std::pair<std::string_view, std::string_view> files[] = {
      {"", "no .kernel"},
      {"00 ALU: ADDR(2) CNT(1)", "1:1: error: a listing starts with .version"},
      {".version 2", "the version that this Taiga reads must be from 1 to 1"},
      {"\xFF\xFE.", "UTF-16"},
      {".version 1\n.kernel \"k\"\nNOP", "2:1: error: this kernel has no END_OF_PROGRAM"},
      {".version 1\n.chip \"cedar\"\n.kernel \"k\"\nALU\nx: FMA R0.x, 1, 1, 1\nEND_OF_PROGRAM",
       "neither doubles nor FMA"},
  };
  for (const auto& [text, message] : files) {
    const auto program = assembled(text);
    ASSERT_FALSE(program) << text;
    EXPECT_PRED_FORMAT2(IsSubstring, std::string(message), program.error().message);
  }
}

TEST(Assembler, ReadsFilesAsEditorsSaveThem) {
  const std::string clean = in_kernel("ALU ; caf\xC3\xA9\n x: MOV R1.x, 0x2A");
  const auto replaced = [&](const char* from, const char* to) {
    return std::regex_replace(clean, std::regex(from), to);
  };
  for (const std::string& text :
       {"\xEF\xBB\xBF" + clean, replaced("\n", "\r\n"), replaced("\n", "\r"), replaced(" ", "\t"),
        replaced(" ", "\xC2\xA0"), replaced("x: MOV R1.x", "X: mov r1.X"),
        clean.substr(0, clean.size() - 1)}) {
    const auto program = assembled(text);
    ASSERT_TRUE(program) << program.error().message;
    EXPECT_EQ(program->kernels[0].words, assembled(clean)->kernels[0].words);
  }
}

TEST(Listing, KeepsTheUnusedWordOfAFetch) {
  const Program program = *assembled(in_kernel("TEX\n VFETCH R1, R0.x, fc0\n.data 7, 0x12345678"));
  EXPECT_EQ(program.kernels[0].words[7], 0x12345678U);
  EXPECT_PRED_FORMAT2(IsSubstring, ".data 7, 0x12345678", *print_assembly(program));
}

TEST(Listing, KeepsAllThatALaunchNeeds) {
  Program program = *assembled(in_kernel("NOP\n.data 4, 7, 0"));
  program.il = "il_ps_2_0\nend\n";
  Kernel& kernel = program.kernels[0];
  kernel = {"a \"name\";\n\xFF",
            Abi::llvm_r600,
            true,
            kernel.words,
            9,
            2,
            3,
            10,
            5,
            true,
            false,
            ";ARGSTART:\\x3a\n\n;ARGEND\n"};
  kernel.loop_constants = {0xFF00A003, 0, 7, 0};
  kernel.boolean_constants = 0x80000001;
  kernel.comparisons = {Comparison::never, Comparison::greater_equal};
  EXPECT_PRED_FORMAT2(IsSubstring, ".loop_constant 0, 3, 10, -1", *print_assembly(program));
  auto again = assembled(*print_assembly(program));
  ASSERT_TRUE(again) << again.error().message;
  EXPECT_EQ(again->il, program.il);
  Kernel& read = again->kernels[0];
  std::tie(read.files, read.origins, read.slot_origins) =
      std::tie(kernel.files, kernel.origins, kernel.slot_origins);
  EXPECT_EQ(read, kernel);
}

/// print_assembly reads its own text back, so it succeeds only if that gives the same words.
TEST(Listing, HoldsEveryFieldOfEveryOpcode) {
  std::mt19937 random(1);
  const auto expect_listing = [&](const Code& code) {
    Kernel noisy;
    ASSERT_TRUE(encode(code, noisy));
    for (std::size_t i = 0; i < noisy.words.size(); ++i) {
      Kernel trial = noisy;
      trial.words[i] ^= 1U << random() % 32;
      const auto decoded = decode(trial);
      Kernel kept;
      // A flip that the encoder cannot repeat is of a reserved bit, or changes the layout.
      if (!decoded || !encode(*decoded, kept) || kept.words != trial.words) continue;
      const auto listing = print_assembly({.kernels = {trial}});
      if (listing) offer_fuzz_seed("assembly_text", *listing);
      const bool is_illegal = !listing && listing.error().message.find("unit") != std::string::npos;
      EXPECT_TRUE(listing || is_illegal) << listing.error().message << "\n" << *disassemble(trial);
    }
  };
  const CfInstruction end{.end_of_program = true};
  for (int round = 0; round < 3; ++round) {
    for (auto [name, in] : assembler::alu_mnemonics()) {
      in.write = in.op != AluOp::LDS_IDX_OP;
      in.unit = info(in.op).units == AluUnits::trans ? trans_unit : 0;
      expect_listing({{.op = CfOp::ALU, .bundles = {{{in}}}}, end});
    }
    for (const auto& [name, in] : assembler::fetch_mnemonics())
      expect_listing(
          {{.op = in.op == FetchOp::MEM_GDS ? CfOp::GDS : CfOp::TC, .fetches = {in}}, end});
    for (const auto& [name, cf] : assembler::control_flow_mnemonics())
      if (info(cf.op).kind == CfClass::flow || info(cf.op).is_export()) expect_listing({cf, end});
  }
}

} // namespace
} // namespace taiga::isa
