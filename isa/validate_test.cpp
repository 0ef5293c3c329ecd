#include "isa/testing/build_code.h"
#include "isa/validate.h"

#include <fmt/format.h>

namespace taiga::isa::testing {
namespace {

using enum AluOp;

const AluSource one = source(sel::float_one), r1 = source(1), r2 = source(2);
const AluInstruction move = alu(MOV, 0, x, {r1}), load_ar = alu(MOVA_INT, 0, x, {r1});
const AluInstruction indexed_move = with(move, [](auto& in) { in.relative = true; });
const AluInstruction lds_read = lds(LdsOp::READ_RET, {r1}),
                     pop = alu(MOV, 0, y, {source(sel::lds_pop_a)});
const FetchInstruction load = fetch(FetchOp::VFETCH, 1, 0);

AluSource constant(unsigned entry, std::uint8_t channel = x) {
  return source(sel::kcache[0] + entry, channel);
}

Code bundles(const std::vector<std::vector<AluInstruction>>& lists) {
  CfInstruction cf = clause({});
  cf.kcache[0] = {KcacheMode::lock16};
  for (const auto& instructions : lists)
    cf.bundles.push_back(bundle(instructions));
  return {cf};
}

Code changed(AluInstruction in, auto edit) { return bundles({{with(in, edit)}}); }

std::string findings(const Kernel& kernel, std::string_view chip = "cypress") {
  return fmt::to_string(fmt::join(validate(kernel, *find_chip(chip)), "\n"));
}

#define EDIT(...) [](auto& it) { __VA_ARGS__; }

TEST(Validate, EachRuleCanFail) {
  const std::pair<std::string, Code> cases[] = {
      {"order x, y, z, w, t", bundles({{alu(MOV, 0, y), move}})},
      {"only a pixel kernel",
       bundles({{alu(INTERP_LOAD_P0, 0, x, {source(sel::first_parameter)})}})},
      {"only a pixel kernel", {flow(CfOp::KILL, 1)}},
      {"only a pixel kernel", {fetches({fetch(FetchOp::GET_GRADIENTS_V, 1, 0)})}},
      {"is a parameter", bundles({{alu(MOV, 0, x, {source(sel::first_parameter)})}})},
      {"only the GDS", bundles({{lds(LdsOp::ORDERED_ALLOC_RET, {r1})}, {pop}})},
      {"needs BCAST_FIRST_REQ",
       {{.op = CfOp::GDS,
         .fetches = {{.op = FetchOp::MEM_GDS, .gds_op = LdsOp::ORDERED_ALLOC_RET}}}}},
      {"only branches and loops", {{.condition = CfCondition::never}}},
      {"0 to 256 entries", {flow(CfOp::JUMPTABLE, 0)}},
      {"JUMPTABLE_SEL", {{.op = CfOp::JUMPTABLE, .target = 1, .jump_table = 6}}},
      {"t unit cannot run", bundles({{move, alu(BFM_INT, 2, x)}})},
      {"fill xy or zw", bundles({{alu(ADD_64, 0, y), alu(ADD_64, 0, z)}})},
      {"fill xyzw", bundles({{alu(DOT4, 0, x), alu(DOT4, 0, y)}})},
      {"predicate must be set", changed(move, EDIT(it.predicate = PredicateSelect::when_set))},
      {"only PRED_SET", changed(move, EDIT(it.update_exec_mask = true))},
      {"at most one PRED_SET", bundles({{alu(PRED_SETE, 0, x), alu(PRED_SETE, 0, y)}})},
      {"output modifiers", changed(alu(ADD_INT, 0, x), EDIT(it.clamp = true))},
      {"source modifiers", changed(alu(ADD_INT, 0, x), EDIT(it.sources[1].negate = true))},
      {"unused source", changed(move, EDIT(it.sources[1].sel = sel::literal))},
      {"source does not exist", bundles({{alu(MOV, 0, x, {source(200)})}})},
      {"beyond NUM_GPRS", bundles({{alu(MOV, 0, x, {source(16)})}})},
      {"temporary must be written",
       bundles({{alu(MOV, 127, y)}, {alu(MOV, 0, x, {source(127, x)})}})},
      {"temporary cannot be indexed",
       bundles({{load_ar}, {with(indexed_move, EDIT(it.gpr = 127))}})},
      {"PV and PS need", bundles({{move}, {alu(MOV, 0, x, {source(sel::previous_vector, y)})}})},
      {"PV and PS need", bundles({{alu(MOV, 0, x, {source(sel::previous_scalar)})}})},
      {"read ports",
       bundles({{alu(MULADD, 0, x, {r1, r2, source(3)}), alu(MOV, 0, y, {source(4)})}})},
      {"read ports", bundles({{move, alu(MULADD, 2, x, {one, one, one})}})},
      {"read ports",
       bundles({{lds_read}, {alu(MULADD, 0, x, {pop.sources[0], r1, pop.sources[0]})}})},
      {"two halves", bundles({{alu(MULADD, 0, x, {constant(0, x), constant(0, z), constant(1)})}})},
      {"not locked", bundles({{alu(MOV, 0, x, {constant(16)})}})},
      {"not locked", bundles({{alu(MOV, 0, x, {source(sel::kcache[1])})}})},
      {"kcache cannot be indexed",
       changed(alu(MOV, 0, x, {constant(0)}), EDIT(it.sources[0].relative = true))},
      {"AR must be loaded", bundles({{indexed_move}})},
      {"at most one MOVA", bundles({{load_ar, alu(MOVA_INT, 0, y)}})},
      {"beside a MOVA", bundles({{load_ar}, {load_ar, with(indexed_move, EDIT(it.channel = y))}})},
      {"separate indexed and plain",
       bundles({{load_ar}, {indexed_move}, {alu(MOV, 2, x, {source(0)})}})},
      {"LDS queue is empty", bundles({{lds_read, pop}})},
      {"LDS queue is empty", bundles({{lds_read}, {alu(MOV, 0, x, {source(sel::lds_pop_b)})}})},
      {"empty at the end of a clause", bundles({{lds_read}})},
      {"t unit cannot read", bundles({{lds_read}, {alu(SIN, 0, x, pop.sources)}})},
      {"popping and plain",
       bundles({{lds_read}, {alu(MOV, 0, x, {source(sel::lds_queue_a)}), pop}})},
      {"one LDS operation", bundles({{lds_read, with(lds_read, EDIT(it.channel = y))}})},
      {"fetch cannot use", {fetches({fetch(FetchOp::VFETCH, 127, 0)})}},
      {"fetch of the same clause", {fetches({load, fetch(FetchOp::VFETCH, 2, 1)})}},
      {"format does not exist",
       {fetches({with(load, EDIT(it.format.data = DataFormat::invalid))})}},
      {"samplers are numbered",
       {fetches({with(fetch(FetchOp::SAMPLE, 1, 0), EDIT(it.sampler = 18))})}},
      {"kernel's scratch", {fetches({fetch(FetchOp::RD_SCRATCH, 1, 0)})}},
      {"kernel's scratch", {write(CfOp::MEM_SCRATCH, 1, 0)}},
      {"export cannot use", {with(write(CfOp::MEM_EXPORT, 15, 0), EDIT(it.output.burst = 2))}},
      {"RATs are numbered", {rat(RatOp::STORE_RAW, 12, 0, 0)}},
      {"only STORE_RAW", {with(rat(RatOp::ADD, 0, 0, 0), EDIT(it.op = CfOp::MEM_RAT_CACHELESS))}},
      {"must be acknowledged",
       {with(rat(RatOp::ADD_RTN, 0, 0, 0), EDIT(it.output.acknowledge = false))}},
      {"not empty at the end", {flow(CfOp::PUSH, 1)}},
      {"pop has no matching push", {flow(CfOp::POP, 1, 1)}},
      {"else has no matching push", {flow(CfOp::ELSE, 1)}},
      {"different stacks", {flow(CfOp::PUSH, 1), flow(CfOp::JUMP, 3), flow(CfOp::POP, 3, 1)}},
      {"outside any loop", {flow(CfOp::LOOP_BREAK, 1)}},
      {"point at LOOP_END",
       {flow(CfOp::LOOP_START_DX10, 3), flow(CfOp::LOOP_BREAK, 1), flow(CfOp::LOOP_END, 1)}},
      {"just past the other",
       {flow(CfOp::LOOP_START_DX10, 3), flow(CfOp::NOP), flow(CfOp::LOOP_END, 2)}},
      {"another frame on top",
       {flow(CfOp::LOOP_START_DX10, 3), flow(CfOp::PUSH, 2), flow(CfOp::LOOP_END, 1)}},
      {"return has no call", {flow(CfOp::RETURN)}},
  };
  for (const auto& [rule, code] : cases)
    EXPECT_PRED_FORMAT2(::testing::IsSubstring, rule, findings(assemble(code)));
}

TEST(Validate, ChecksTheKernelAgainstTheChip) {
  const Kernel kernel =
      assemble({clause({bundle({alu(FMA, 0, x)})}, CfOp::ALU_PUSH_BEFORE), flow(CfOp::POP, 2, 1)});
  EXPECT_EQ(findings(kernel), "");
  EXPECT_EQ(findings(kernel, "juniper"), "test, slot 3: the chip has neither doubles nor FMA: x: "
                                         "FMA         R0.x,  R0.x,  R0.x,  R0.x");
  EXPECT_EQ(findings(with(kernel, EDIT(it.registers = 129))),
            "test: NUM_GPRS is 129, above the limit of 128");
  EXPECT_EQ(findings(with(kernel, EDIT(it.stack_size = 0))),
            "test: the stack depth is 1, above the limit of 0");
  EXPECT_EQ(findings(with(kernel, EDIT(it.lds_bytes = 32772))),
            "test: the LDS size is 32772, above the limit of 32768");
}

TEST(Validate, CedarHasEightSubentriesToAnEntry) {
  Code code(7, flow(CfOp::PUSH, 1));
  code.push_back(flow(CfOp::POP, 8, 7));
  const Kernel pushes = with(assemble(code), EDIT(it.stack_size = 1));
  EXPECT_EQ(findings(pushes, "cedar"), "");
  EXPECT_PRED_FORMAT2(::testing::IsSubstring, "the stack depth is 2", findings(pushes));
  // A loop takes a whole entry, and the back end counts in fours.
  const Code loop{
      flow(CfOp::LOOP_START_DX10, 2), flow(CfOp::LOOP_END, 1), {.end_of_program = true}};
  EXPECT_EQ(stack_size(loop, find_chip("cedar")->stack_subentries()), 2);
}

TEST(Validate, RefusesAFetchClauseOfSeventeen) {
  Kernel kernel = assemble({fetches(std::vector(16, load))});
  kernel.words[1] += 1 << 10;
  kernel.words.resize(kernel.words.size() + 4);
  EXPECT_PRED_FORMAT2(::testing::IsSubstring, "at most 16 instructions", findings(kernel));
}

TEST(Rules, SwizzlesAreFoundWhenTheFirstChoiceFails) {
  std::vector instructions{alu(MULADD, 0, x, {r1, r2, source(3)}),
                           alu(MULADD, 0, y, {source(3), r1, r2}),
                           alu(MULADD, 1, y, {one, one, source(1, w)})};
  ASSERT_TRUE(derive_units(instructions));
  EXPECT_FALSE(bank_swizzles_fit(instructions));
  EXPECT_TRUE(assign_bank_swizzles(instructions));
  EXPECT_TRUE(bank_swizzles_fit(instructions));
}

// AMD's compiler asks for 3 for two loops and two pushes.
TEST(Rules, StackSizeCountsLoopsAsFourElements) {
  using enum CfOp;
  EXPECT_EQ(assemble({flow(LOOP_START_DX10, 7), flow(LOOP_START_DX10, 6), flow(PUSH, 3),
                      flow(PUSH, 4), flow(POP, 5, 2), flow(LOOP_END, 2), flow(LOOP_END, 1)})
                .stack_size,
            3);
}

} // namespace
} // namespace taiga::isa::testing
