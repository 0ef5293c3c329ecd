#include "il/spelling.h"
#include "il/text.h"
#include "il/validate.h"
#include "support/testing/fuzz_seeds.h"

#include <algorithm>
#include <gtest/gtest.h>
#include <random>

namespace taiga::il {
namespace {

/// The text as the printer writes it, or the first complaint about it.
std::string normalized(std::string_view text) {
  offer_fuzz_seed("il_text", text);
  const auto programs = parse(text, "k.il");
  if (!programs) return programs.error().message;
  std::string result;
  for (const Program& program : *programs) {
    if (const auto done = validate(program); !done) return done.error().message;
    result += print(program);
  }
  return result;
}

TEST(IlText, FilesAsPeopleHaveThemEqualTheCleanOne) {
  const std::string clean = "il_cs_2_0\ndcl_num_thread_per_group 64\n"
                            "dcl_literal l0, 0x00000010, 0xFFFFFFFF, 0x3FC00000, 0x00000000\n"
                            "iand r0.x_z_, vAbsTidFlat.x, l0.x_neg(xyzw)\nmov g[r0.x+1], r0\nend\n";
  for (const std::string_view text : {
           "\xEF\xBB\xBFil_cs\r\ndcl_num_thread_per_blk\t64\r\ndcl_literal l0,16,-1,1.5f,0 ; "
           "\xE9t\xE9\r\n"
           "and r0.xz,vaTid0.x,l0_neg(xyzw).xxxx;x\r\nmov g[ r0.x + 1 ], r0.xyzw\r\nend\r\nend\r\n",
           "IL_CS_2_0 DCL_NUM_THREAD_PER_GROUP 64 DCL_LITERAL L0, 0X10, -1, 1.5, 0 "
           "IAND R0.X_Z, VATID.R, L0.X_NEG /* note */ MOV G[1+R0.X], R0 END",
           "; header\r\ril_cs_2_0\r\xC2\xA0 dcl_num_thread_per_group 64\rdcl_literal l0, 16, -1, "
           "15e-1, 0\r"
           "iand r0.x_z_, vAbsTidFlat.x, l0.x_neg(xyzw) mov g[r0.x+1], r0 end",
       })
    EXPECT_EQ(normalized(text), clean) << text;
}

TEST(IlText, StatementsMayRunTogether) {

  EXPECT_EQ(normalized("il_cs_2_0 mov r0, r1.wadd r0, r0, r2mul_ieee r0, r0, r1 end"),
            "il_cs_2_0\nmov r0, r1.w\nadd r0, r0, r2\nmul_ieee r0, r0, r1\nend\n");
}

TEST(IlText, MacrosGetRegistersAndLiteralsOfTheirOwn) {
  EXPECT_EQ(
      normalized(
          "mdef(7)_out(1)_in(1)\ndcl_literal l0, 1, 1, 1, 1\niadd r0, in0, l0\nmov out0, r0\nmend\n"
          "il_cs_2_0\nmcall(7) (r0.x), (r0.y)\nend"),
      "il_cs_2_0\nmov r1, r0.y\ndcl_literal l2, 0x00000001, 0x00000001, 0x00000001, 0x00000001\n"
      "iadd r3, r1, l2\nmov r4, r3\nmov r0.x___, r4\nend\n");
}

TEST(IlText, ErrorsGiveThePlaceAndTheCause) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"il_cs_2_0\n  iad r0, r0, r0\nend",
       "k.il:2:3: error: unknown instruction 'iad'; did you mean 'iadd'?"},
      {"il_cs_2_0\nmul_iee r0, r0, r0\nend",
       "2:1: error: 'mul' takes no suffix '_iee'; did you mean 'mul_ieee'?"},
      {"il_cs_2_0\nmov r0, vAbsTdi.x\nend",
       "2:9: error: unknown register 'vabstdi.x'; did you mean 'vAbsTid'?"},
      {"il_cs_2_0\niadd r0, r0, 4\nend", "2:14: error: IL has no immediate operands"},
      {"il_cs_2_0\niadd r0, r0\nend", "2:1: error: 'iadd' takes 3 operands"},
      {"il_cs_2_0\nmov r0.yx, r0\nend", "lanes out of order"},
      {"il_cs_2_0\nmov r0, g[r1.x\nend", "2:9: error: a bracket is not closed"},
      {"il_cs_2_0\nifc_relop(gte) r0, r0\nendif\nend",
       "'gte' is not one of eq, ne, gt, ge, lt, le"},
      {"\"il_cs_2_0\\n\"\n\"end\\n\";", "1:1: error: this IL is still wrapped in C string quotes"},
      {"const char* k = \"il_ps_2_0\\n\"", "C string quotes"},
      {"il_cs_2_0 mov r0, r1 ; copy it end", "'end' is inside a comment"},
      {"il_vs_2_0\nend", "tessellation stages; use il_cs_2_0 or il_ps_2_0"},
      {"il_cs_2_0\nemit_stream 0\nend", "2:1: error: 'emit_stream' is for the vertex, geometry"},
      {"il_ps_2_0\nsample_c_resource(0)_sampler(0) r0, r0, r0\nend",
       "'sample_c' needs a sampler's comparison function"},
      {"il_ps_2_0\ntexld_stage(0)_shadowmode(z) r0, r0\nend", "needs a sampler's comparison"},
      {"il_ps_2_0\ntexldms_stage(0) r0, r0\nend", "needs a multisampled resource"},
      {"il_ps_2_0\nmemexport_exportStream(0) r0, r0\nend", "needs a stream buffer"},
      {"il_ps_2_0\ndclpin_usage(generic) vPixIn0\nend", "does not run the vertex stage"},
      {"il_ps_2_0\nmov r0, vInterp0\nend", "2:9: error: 'vinterp' comes from the vertex stage"},
      {"il_ps_2_0\nmov oDepth, r0\nend", "'odepth' needs a frame buffer's depth"},
      {"il_ps_2_0\neval_snapped r0, r1, r2\nend", "'eval_snapped' evaluates a v# register"},
      {"il_ps_2_0\ninit_shared_registers\nend", "exists only in compute mode"},
      {"il_cs_2_0\ndsx r0, r0\nend", "'dsx' exists only in pixel mode"},
      {"il_cs_2_0\nmov r0, icb[0]\nend", "icb is not declared by dcl_immed_cb"},
      {"il_cs_2_0\ndcl_immed_cb 4, 1, 2\nend", "expected a 32-bit number in place of 'end'"},
      {"il_cs_2_0\ndcl_immed_cb 0\ndcl_immed_cb 0\nend", "one immediate constant buffer"},
      {"il_cs_2_0\nload_ext_resource(0) r0, r0\nend", "'load' takes 3 operands"},
      {"il_cs_2_0\ndcl_global_flags fast\nend", "2:18: error: expected refactoringAllowed"},
      {"il_cs_2_0\nifnz b1\nendif\nend", "b1 is not declared"},
      {"il_cs_2_0\ndcl_literal l0, 0, 0, 0, 0\ndet r0, l0\nend", "l1 is not declared"},
      {"", "IL starts with a version word"},
      {"mdef(1)_out(0)_in(0)\nmcall(1)(),()\nmend\nil_cs_2_0\nmcall(1)(),()\nend",
       "macros nest more than 64 deep"},
      {"il_cs_2_0\nmov r0, l3\nend", "2:1: error: l3 is not declared"},
      {"il_cs_2_0\nuav_raw_load_id(2) r0, r0\nend", "UAV 2 is not declared"},
      {"il_cs_2_0\nwhileloop\nif_logicalz r0\nendloop\nend",
       "4:1: error: 'endloop' comes before the 'if_logicalz' of line 3"},
      {"il_cs_2_0\nwhileloop\nend", "2:1: error: this 'whileloop' is never closed"},
      {"il_cs_2_0\nbreak\nend", "'break' belongs in a loop or a switch"},
      {"il_cs_2_0\ncall 4\nend", "function 4 is not defined"},
      {"il_cs_2_0\nmov o0, r0\nend", "'o0' exists only in pixel mode"},
      {"il_ps_2_0\nmov r0, vaTid\nend", "'vAbsTidFlat' exists only in compute mode"},
      {"il_cs_2_0\ndcl_cb cb0[1]\nmov cb0[0], r0\nend", "'cb' registers cannot be written"},
  };
  for (const auto& [text, message] : cases)
    EXPECT_NE(normalized(text).find(message), std::string::npos) << normalized(text);
}

class RandomText {
public:
  explicit RandomText(unsigned seed) : random_(seed) {}

  Program program() {
    Program result{.mode = pick<Mode>(2), .metadata = metadata(), .files = {bytes(), bytes()}};
    for (unsigned i = 0; i < 60; ++i)
      result.instructions.push_back(instruction());
    return result;
  }

private:
  template <class T = std::uint32_t> T pick(std::size_t limit) {
    return static_cast<T>(random_() % limit);
  }

  std::string bytes() {
    std::string text(pick(12), ' ');
    std::ranges::generate(text,
                          [&] { return pick(2) == 0 ? ":; \n\\x4"[pick(7)] : pick<char>(256); });
    return text;
  }

  Metadata metadata() {
    Metadata result{.name = "k" + bytes(),
                    .attributes = bytes(),
                    .required_group_size = {1 + pick(9), 2, 3},
                    .local_bytes = pick(99),
                    .private_bytes = pick(99),
                    .emulated_private_bytes = pick(2),
                    .samplers = {{pick(9), pick(99)}},
                    .printf_formats = {{pick(9), {4, pick(9)}, bytes()}},
                    .data = std::string(50, 'a') + std::string(pick(200), '\0') + bytes(),
                    .data_relocations = {pick(40)}};
    for (unsigned i = 0; i < 4; ++i) {
      Argument argument{.name = bytes(),
                        .kind = pick<ArgumentKind>(7),
                        .offset = 16 * i,
                        .type_name = bytes(),
                        .is_const = pick<bool>(2),
                        .is_volatile = pick<bool>(2)};
      const bool is_image =
          argument.kind == ArgumentKind::read_image || argument.kind == ArgumentKind::write_image;
      if (is_image)
        argument.image = pick<ImageKind>(6);
      else
        argument.element_type = "i32";
      if (argument.kind != ArgumentKind::value) argument.resource = pick(12);
      if (argument.kind == ArgumentKind::constant_pointer) argument.constant_buffer = pick(4);
      result.arguments.push_back(argument);
    }
    return result;
  }

  Register reg() {
    const auto& name = spelling::registers[pick(std::size(spelling::registers))];
    Register result{name.kind, name.numbered ? pick(20000) : 0};
    if (name.indexed) result.offset = pick(3) * pick(100);
    if (name.indexed && pick(2) == 0)
      result.index = IndexRegister{pick<RegisterKind>(2), pick(99), pick<std::uint8_t>(4)};
    return result;
  }

  Source source() {
    const auto rarely = [&] { return pick(6) == 0; };
    Source result{reg(),    {},       pick<std::uint8_t>(16), rarely(), rarely(), rarely(),
                  rarely(), rarely(), pick<std::uint8_t>(4)};
    std::ranges::generate(result.swizzle, [&] { return pick<Selector>(rarely() ? 6 : 2); });
    return result;
  }

  Controls controls(const OpcodeInfo& row) {
    Controls result;
    for (const auto& flag : spelling::flags)
      if (row.takes(flag.family) && pick(2) == 0) result.flags |= flag.flag;
    if (row.takes(OpcodeInfo::id) || row.takes(OpcodeInfo::resource)) result.id = pick(128);
    if (row.takes(OpcodeInfo::result)) result.scale = static_cast<std::int8_t>(pick(7) - 3);
    if (row.takes(OpcodeInfo::relop)) result.relation = pick<Relation>(6);
    if (row.takes(OpcodeInfo::cmpval))
      result.compare_halves = static_cast<std::int8_t>(pick(5) - 2);
    if (row.takes(OpcodeInfo::zeroop)) result.zero_op = pick<ZeroOp>(4);
    if (row.takes(OpcodeInfo::optional_zeroop) && pick(2) == 0) {
      result.flags |= Controls::has_zero_op;
      result.zero_op = pick<ZeroOp>(4);
    }
    if (row.takes(OpcodeInfo::matrix)) result.matrix = pick<MatrixShape>(5);
    if (row.takes(OpcodeInfo::compselect)) result.gathered_channel = pick<std::uint8_t>(4);
    if (row.takes(OpcodeInfo::size)) result.size = pick<AccessSize>(3);
    if (row.takes(OpcodeInfo::owner_lds)) result.lds_offset = pick(3);
    if (row.takes(OpcodeInfo::texel_offset))
      result.half_texel_offset[pick(3)] = static_cast<std::int8_t>(pick(32) - 16);
    if (row.takes(OpcodeInfo::sampler)) {
      result.sampler = pick(18);
      result.coordinates = pick<Coordinates>(3);
      result.filter = pick<Filter>(3);
    }
    if (row.takes(OpcodeInfo::origin)) result.flags |= pick(2) * Controls::is_position;
    if (row.takes(OpcodeInfo::defaults)) result.defaults[pick(4)] = Write(2 + pick(2));
    if (row.takes(OpcodeInfo::noise_type)) result.noise_axes = 1 + pick(4);
    if (row.takes(OpcodeInfo::surface)) {
      result.type = pick<TextureType>(6);
      result.formats[pick(4)] = pick<ElementFormat>(8);
      result.flags |= pick(2) * Controls::unnormalized;
    }
    return result;
  }

  Instruction instruction() {
    const auto opcode = pick<Opcode>(std::size(opcodes));
    const OpcodeInfo& row = info(opcode);
    Instruction result{
        .opcode = opcode, .controls = controls(row), .location = {pick(2), pick(3), pick(2)}};
    if (row.has_destination) {
      result.destination = Destination{reg()};
      std::ranges::generate(result.destination->mask, [&] { return pick<Write>(4); });
    }
    for (unsigned i = 0; i < source_count(opcode, result.controls); ++i)
      result.sources.push_back(source());
    result.numbers.resize(row.min_numbers + pick(1 + row.max_numbers - row.min_numbers));
    if (opcode == Opcode::dcl_immed_cb) result.numbers.resize(pick(9));
    std::ranges::generate(result.numbers, std::ref(random_));
    return result;
  }

  std::mt19937 random_;
};

TEST(IlText, PrintThenParseIsAnIdentity) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    const std::vector programs{RandomText(seed).program(), RandomText(~seed).program()};
    const std::string text = print(programs[0]) + print(programs[1]);
    const auto parsed = parse(text, "k.il");
    ASSERT_TRUE(parsed) << parsed.error().message << "\n" << text;
    ASSERT_TRUE(*parsed == programs) << text;
  }
}

} // namespace
} // namespace taiga::il
