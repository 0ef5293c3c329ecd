#include "device/testing/random_program.h"

#include <bit>

namespace taiga::device::testing {
namespace {

using namespace isa;
using namespace isa::testing;
using enum AluOp;

constexpr std::uint8_t first_data = 2, data_registers = 6, address_gpr = 8, counters = 9,
                       item_gpr = 10;
constexpr AluSource literal{sel::literal}, pointer{address_gpr}, item{item_gpr};
constexpr unsigned scratch_elements = 6;

bool is_double(AluOp op) { return info(op).has(AluOpInfo::needs_fp64) && op != FMA; }

} // namespace

RandomProgram::RandomProgram(unsigned seed, Mix mix)
    : random_(seed), next_alu_(seed / 3 * 11 + seed % 3 * 60), next_lds_(seed), next_rat_(seed),
      next_fetch_(seed), control_only_(mix == Mix::control_flow), race_free_(mix == Mix::race_free),
      has_doubles_(seed % 3 == 0), has_indexing_(seed % 8 == 7) {
  set_up();
  // These come at least once, which is what makes a run of seeds cover their opcodes.
  for (const auto part :
       {&RandomProgram::arithmetic, &RandomProgram::local_memory, &RandomProgram::arithmetic,
        &RandomProgram::atomic, &RandomProgram::arithmetic}) {
    statements(2, 0, 0);
    if (!control_only_) (this->*part)();
  }
  if (!control_only_) load(true);
  for (std::uint8_t gpr = first_data; gpr < first_data + data_registers; ++gpr) {
    // Leaving some out lets values die early.
    if (one_in(4)) continue;
    step(MULADD_UINT24, pointer, {item, source(sel::literal, x), source(sel::zero)}, 4);
    step(ADD_INT, pointer, {pointer, literal}, (max_regions + gpr - first_data) * region_dwords);
    code_.push_back(rat(RatOp::STORE_RAW, output_uav, gpr, address_gpr));
  }
  kernel = assemble(code_, {.name = "random",
                            .registers = 11,
                            .scratch_elements = scratch_elements,
                            .keeps_f32_denormals = seed % 16 == 1,
                            .keeps_f64_denormals = seed % 12 != 0,
                            .comparisons = {Comparison(seed % 8)}});
}

std::uint32_t RandomProgram::word() {
  constexpr std::uint32_t edges[] = {0,          0x80000000, 1,          0x807FFFFF, 0x00800000,
                                     0x3F800000, 0xBF800000, 0x7F7FFFFF, 0x7F800000, 0xFF800000,
                                     0x7FC00001, 0x7F800001, 0xFFFFFFFF, 0x4F000000, 0x7FF00000,
                                     0x3FF00000, 0x3F000000};
  switch (below(4)) {
  case 0: return edges[below(std::size(edges))];
  case 1: return below(70);
  case 2: return std::bit_cast<std::uint32_t>(float(int(below(4001)) - 2000) / 64);
  default: return random_();
  }
}

std::uint8_t RandomProgram::data_register() { return first_data + below(data_registers); }

AluSource RandomProgram::data() {
  // With few places to choose from, branches often write what other lanes will read.
  return {data_register(), std::uint8_t(control_only_ ? x : below(4))};
}

AluSource RandomProgram::any_source(const std::vector<Bundle>& before, bool is_float) {
  AluSource result = data();
  const unsigned choice = below(12);
  if (choice == 0) result.sel = sel::literal;
  if (choice == 1) result.sel = sel::kcache[0] + below(16);
  if (choice == 2) result.sel = sel::double_one_low + below(9);
  if (choice == 3 && one_in(4)) result.sel = sel::mask_high + below(8);
  if (choice >= 10 && !before.empty()) {
    const std::uint8_t unit =
        before.back().instructions[below(before.back().instructions.size())].unit;
    result = unit == trans_unit ? source(sel::previous_scalar) : source(sel::previous_vector, unit);
  }
  result.negate = is_float && one_in(6);
  return result;
}

/// The slots of one operation.
std::vector<AluInstruction> RandomProgram::instructions(AluOp op, const std::vector<Bundle>& before,
                                                        bool predicated) {
  const AluOpInfo& row = info(op);
  const unsigned first = below(4) / row.slots * row.slots;
  const bool op2 = row.encoding == AluEncoding::op2,
             float_result = row.result_type != AluType::bits;
  AluInstruction in = alu(op, data_register(), 0);
  in.clamp = float_result && one_in(12);
  in.scale = op2 && float_result && one_in(8) ? OutputScale(below(4)) : OutputScale::none;
  in.update_predicate = row.has(AluOpInfo::sets_predicate);
  if (predicated && one_in(3)) in.predicate = PredicateSelect(2 + below(2));
  std::vector<AluInstruction> slots;
  for (unsigned slot = 0; slot < row.slots; ++slot) {
    in.channel = first + slot;
    for (unsigned i = 0; i < row.sources; ++i) {
      in.sources[i] = any_source(before, row.source_type != AluType::bits);
      in.sources[i].absolute = op2 && row.source_type != AluType::bits && one_in(8);
    }
    if (op == SET_MODE) in.sources = {source(below(16)), source(below(16))};
    slots.push_back(in);
  }
  return slots;
}

void RandomProgram::arithmetic() {
  std::vector<Bundle> bundles;
  bool predicated = false;
  for (unsigned count = 1 + below(7); bundles.size() < count;) {
    const auto op = AluOp(next_alu_++ % std::size(alu_ops));
    if (info(op).has(AluOpInfo::interpolates)) continue;
    if (op == LDS_IDX_OP || ((is_double(op) || op == SET_MODE) && !has_doubles_)) continue;
    for (bool fits = false; !fits;) {
      std::vector<AluInstruction> all = instructions(op, bundles, predicated);
      for (unsigned extra = below(3); extra != 0; --extra)
        all.push_back(
            instructions(std::array{ADD, MUL_IEEE, MOV, ADD_INT, MULADD_IEEE, CNDGT}[below(6)],
                         bundles, predicated)[0]);
      if (!derive_units(all)) continue;
      std::ranges::sort(all, {}, &AluInstruction::unit);
      fits = assign_bank_swizzles(all) && kcache_ports_fit(all);
      if (fits) bundles.push_back({all, {word(), word(), word(), word()}});
    }
    predicated |= info(op).has(AluOpInfo::sets_predicate);
  }
  code_.push_back(clause(bundles));
  code_.back().kcache[0] = {KcacheMode::lock16};
}

void RandomProgram::step(AluOp op, AluSource to, std::array<AluSource, 3> from,
                         std::uint32_t value) {
  code_.push_back(clause({bundle({alu(op, to.sel, to.channel, from)}, {value})}));
}

/// Keeps up the supply of uniform and evenly spaced values, which the JIT treats apart.
void RandomProgram::regular_arithmetic() {
  for (unsigned count = 1 + below(4); count != 0; --count) {
    const AluSource seeds[] = {source(0, x), source(0, y), source(1, x), item,
                               literal,      data(),       data()};
    const auto seed = [&] {
      return control_only_ && one_in(2) ? literal : seeds[below(std::size(seeds))];
    };
    constexpr AluOp ops[] = {MOV,       MOV,      ADD_INT,       SUB_INT,   LSHL_INT,
                             MULLO_INT, NOT_INT,  AND_INT,       OR_INT,    XOR_INT,
                             LSHR_INT,  ASHR_INT, MULADD_UINT24, MUL_UINT24};
    const AluOp op = ops[below(std::size(ops))];
    std::array<AluSource, 3> from{};
    std::generate_n(from.begin(), info(op).sources, seed);
    if (info(op).sources > 1 && one_in(2)) from[1] = literal;
    step(op, data(), from, one_in(4) ? word() : below(9));
  }
}

/// Leaves an address of some pattern in `pointer`, no greater than `mask` unless that is all ones.
void RandomProgram::address(std::uint32_t mask) {
  step(MULLO_INT, pointer,
       {one_in(2)   ? data()
        : one_in(3) ? source(0, y)
                    : item,
        literal},
       std::array{1, 1, 2, 4, 4, 8, 12, 16, 0}[below(9)]);
  if (one_in(2)) step(ADD_INT, pointer, {pointer, literal}, 4 * (below(200) - 8));
  if (mask != UINT32_MAX || one_in(3)) step(AND_INT, pointer, {pointer, literal}, mask & 0x7FF);
}

void RandomProgram::set_up() {
  // The flat local id, and then the item's number, for groups up to 16 wide or of one row.
  step(MULADD_UINT24, pointer, {source(0, y), source(sel::kcache[0]), source(0, x)});
  step(MULADD_UINT24, item, {source(1, x), source(sel::kcache[0], y), pointer});
  for (CfInstruction& cf : code_)
    cf.kcache[0] = {KcacheMode::lock16, 1};
  step(LSHL_INT, pointer, {pointer, literal}, 2);
  code_.push_back(
      clause({bundle({lds(LdsOp::WRITE, {pointer, item})}), bundle({alu(GROUP_BARRIER, 0, x)})}));
  for (std::uint8_t gpr = first_data; gpr < first_data + data_registers; ++gpr) {
    FetchInstruction in =
        fetch(FetchOp::VFETCH, gpr, address_gpr, abi::cached_uav_resource + input_uav);
    in.offset = gpr * 256;
    code_.push_back(fetches({in}));
  }
  code_.push_back(
      {.op = CfOp::MEM_SCRATCH, .output = {.gpr = first_data, .burst = scratch_elements}});
  regular_arithmetic();
}

void RandomProgram::load(bool from_texture) {
  FetchInstruction in =
      fetch(FetchOp::VFETCH, data_register(), address_gpr, abi::cached_uav_resource + input_uav);
  do
    in.format = {DataFormat(one_in(2) ? std::array{1, 5, 13, 29, 34, 47}[below(6)] : below(49)),
                 one_in(2) ? NumberFormat::integer : NumberFormat(below(3)), one_in(2)};
  while (layout(in.format.data).elements == 0);
  for (Select& select : in.swizzle)
    if (one_in(3)) select = one_in(2) ? Select::none : Select(below(6));
  in.offset = 4 * below(8);
  address(UINT32_MAX);
  std::vector<FetchInstruction> clause;
  if (from_texture) {
    for (const FetchOpInfo& row : fetch_ops) {
      if (!row.sets_state) continue;
      clause.push_back(fetch(FetchOp(&row - fetch_ops), 0, data_register(), texture));
      clause.back().swizzle.fill(Select::none);
    }
    do
      in.op = FetchOp(next_fetch_++ % std::size(fetch_ops));
    while (info(in.op).kind != FetchClass::texture || info(in.op).sets_state ||
           info(in.op).reads_quad);
    in.gathered_channel = below(4);
    in.resource = texture;
    in.source_gpr = data_register();
    in.normalized.fill(one_in(2));
  } else if (one_in(4)) {
    in.op = one_in(2) ? FetchOp::GET_BUFFER_RESINFO : FetchOp::RD_SCATTER;
    in.indexed = true;
  }
  clause.push_back(in);
  code_.push_back(fetches(clause));
}

/// Each store has a region to itself, since only lanes of one instruction have a fixed order.
void RandomProgram::store(std::uint8_t gpr) {
  if (regions_ == max_regions) return;
  const unsigned shift = below(4); // Bytes and shorts go through the arena's RATs.
  const unsigned scale = shift < 2 ? 4 >> shift : 1;
  const unsigned mask = one_in(2) ? std::array{1, 3, 7, 15}[below(4)] : 1 + below(15);
  if (race_free_ || one_in(2))
    step(MULLO_INT, pointer, {item, literal}, shift < 2 ? 1 : std::bit_width(mask));
  else
    address(shift < 2 || mask == 1 ? 0x3FF : 0x3FC);
  step(ADD_INT, pointer, {pointer, literal}, regions_++ * region_dwords * scale);
  code_.push_back(shift < 2 ? rat(RatOp::STORE_TYPED, abi::arena_byte_rat + shift, gpr, address_gpr)
                            : rat(RatOp::STORE_RAW, output_uav, gpr, address_gpr));
  code_.back().output.mask = shift < 2 ? 1 : mask;
}

void RandomProgram::local_memory() {
  address(one_in(2) ? UINT32_MAX : 0x1FC);
  std::vector<Bundle> bundles;
  for (unsigned count = 1 + below(3); count != 0; --count) {
    if (lds_ops[next_lds_ % std::size(lds_ops)].has(LdsOpInfo::gds_only)) ++next_lds_;
    const LdsOp op = count > 1 ? (one_in(2) ? LdsOp::WRITE : LdsOp::READ_RET)
                               : LdsOp(next_lds_++ % std::size(lds_ops));
    AluInstruction in = lds(op, {pointer, data(), data()});
    in.lds_offset = below(4);
    bundles.push_back(bundle({in}));
    if (info(op).results == 0) continue;
    std::vector moves{alu(MOV, data_register(), x, {source(sel::lds_pop_a)})};
    if (info(op).results == 2)
      moves.push_back(alu(MOV, data_register(), z, {source(sel::lds_pop_b)}));
    bundles.push_back(bundle(moves));
  }
  code_.push_back(clause(bundles));
}

/// Each work-item has a dword to itself.
void RandomProgram::global_share() {
  step(LSHL_INT, pointer, {item, literal}, 2);
  FetchInstruction in = fetch(FetchOp::MEM_GDS, data_register(), address_gpr);
  in.gds_op =
      std::array{LdsOp::ADD_RET, LdsOp::XCHG_RET, LdsOp::CMP_XCHG_RET, LdsOp::WRITE}[below(4)];
  in.source_swizzle = {Select::x, Select::x, Select::one};
  code_.push_back(fetches({in}));
  code_.back().op = CfOp::GDS;
}

void RandomProgram::atomic() {
  if (race_free_) return store(data_register());
  address(0x3F);
  const std::uint8_t gpr = data_register();
  code_.push_back(rat(RatOp(next_rat_++ % std::size(rat_ops)), atomic_uav, gpr, address_gpr));
  code_.back().output.mask = 1;
  code_.push_back(flow(CfOp::WAIT_ACK));
  // Plain stores to one address by different lanes would race.
  if (info(code_.end()[-2].output.rat_op).name.starts_with("STORE"))
    code_.push_back(clause({bundle({alu(GROUP_BARRIER, 0, x)})}));
  FetchInstruction in = fetch(FetchOp::VFETCH, data_register(), gpr, abi::return_buffer_resource);
  in.source_swizzle[0] = Select::y;
  code_.push_back(fetches({in}));
}

void RandomProgram::scratch() {
  address(7);
  const auto place = [&](auto& in) {
    in.indexed = !one_in(3);
    in.array_base = in.indexed ? 0 : below(scratch_elements - 1);
    in.array_size = 2;
    in.burst = 1 + below(2);
  };
  const std::uint8_t gpr = first_data + below(data_registers - 1);
  if (one_in(2)) {
    code_.push_back(fetches({with(fetch(FetchOp::RD_SCRATCH, gpr, address_gpr), place)}));
  } else {
    code_.push_back(write(CfOp::MEM_SCRATCH, gpr, address_gpr));
    place(code_.back().output);
    code_.back().output.mask = 1 + below(15);
  }
}

void RandomProgram::indexed_registers() {
  if (!has_indexing_) return;
  address(3);
  AluInstruction move = alu(MOV, first_data, y, {source(first_data + 1, y)});
  (one_in(2) ? move.relative : move.sources[0].relative) = true;
  if (one_in(3)) move.index_mode = IndexMode::shared_plus_ar;
  code_.push_back(clause({bundle({alu(MOVA_INT, 0, x, {pointer})}), bundle({move})}));
}

void RandomProgram::test(CfOp op) {
  const AluSource tested[] = {data(), data(), item, source(1, x), source(counters), source(0, y)};
  const Bundle bits =
      bundle({alu(AND_INT, address_gpr, x, {tested[below(std::size(tested))], literal})},
             {word() | 1U << below(6)});
  const AluOp compare = one_in(4) ? PRED_SETE_INT : PRED_SETNE_INT;
  code_.push_back(clause({bits, bundle({condition(compare, pointer, source(sel::zero))})}, op));
}

void RandomProgram::branch(unsigned depth, unsigned loops) {
  test(CfOp::ALU_PUSH_BEFORE);
  std::size_t jump = code_.size();
  code_.push_back(flow(CfOp::JUMP));
  statements(1 + below(3), depth + 1, loops);
  if (loops != 0 && one_in(4))
    code_.push_back(flow(one_in(2) ? CfOp::LOOP_BREAK : CfOp::LOOP_CONTINUE));
  if (one_in(2)) {
    code_[jump].target = code_.size();
    jump = code_.size();
    code_.push_back(flow(CfOp::ELSE));
    statements(1 + below(3), depth + 1, loops);
  }
  code_.push_back(flow(CfOp::POP, code_.size() + 1, 1));
  code_[jump].target = code_.size();
  code_[jump].pop_count = 1;
}

void RandomProgram::loop(unsigned depth, unsigned loops) {
  const AluSource counter = source(counters, loops);
  step(AND_INT, counter, {one_in(2) ? data() : literal, literal}, 3);
  const std::size_t start = code_.size();
  code_.push_back(flow(CfOp::LOOP_START_DX10));
  step(SUB_INT, counter, {counter, source(sel::int_one)});
  code_.push_back(
      clause({bundle({condition(PRED_SETGE_INT, counter, source(sel::zero))})}, CfOp::ALU_BREAK));
  statements(1 + below(4), depth + 1, loops + 1);
  for (CfInstruction& cf : std::span(code_).subspan(start))
    if ((cf.op == CfOp::LOOP_BREAK || cf.op == CfOp::LOOP_CONTINUE) && cf.target == 0)
      cf.target = code_.size();
  code_.push_back(flow(CfOp::LOOP_END, start + 1));
  code_[start].target = code_.size();
}

void RandomProgram::leave_loop() { test(one_in(2) ? CfOp::ALU_BREAK : CfOp::ALU_CONTINUE); }

void RandomProgram::statements(unsigned count, unsigned depth, unsigned loops) {
  for (; count != 0; --count) {
    constexpr unsigned control_choices[] = {0, 0, 8, 13, 15};
    switch (control_only_ ? control_choices[below(depth < 2 ? 5 : 3)]
                          : below(depth < 3 ? 16 : 13)) {
    case 0:
    case 1: regular_arithmetic(); break;
    case 2: load(one_in(2)); break;
    case 3: store(data_register()); break;
    case 4: one_in(4) ? global_share() : local_memory(); break;
    case 5: atomic(); break;
    case 6: scratch(); break;
    case 7: indexed_registers(); break;
    case 8:
      loops != 0 ? leave_loop() : control_only_ ? regular_arithmetic() : load(one_in(2));
      break;
    case 13:
    case 14: branch(depth, loops); break;
    case 15: loop(depth, loops); break;
    default: arithmetic();
    }
  }
}

} // namespace taiga::device::testing
