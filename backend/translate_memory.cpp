#include "backend/translate.h"

#include "isa/abi.h"

#include <fmt/core.h>

namespace taiga::backend {
namespace {

using enum AluOp;
using il::Action;
using il::Opcode;
using isa::LdsOp;
using isa::RatOp;

/// lower_memory picks the form that returns nothing where the result is not used.
struct Atomic {
  Action action;
  RatOp rat;
  LdsOp lds;
};

constexpr Atomic atomics[] = {
    {Action::atomic_add, RatOp::ADD_RTN, LdsOp::ADD_RET},
    {Action::atomic_subtract, RatOp::SUB_RTN, LdsOp::SUB_RET},
    {Action::atomic_reverse_subtract, RatOp::RSUB_RTN, LdsOp::RSUB_RET},
    {Action::atomic_min, RatOp::MIN_INT_RTN, LdsOp::MIN_INT_RET},
    {Action::atomic_max, RatOp::MAX_INT_RTN, LdsOp::MAX_INT_RET},
    {Action::atomic_umin, RatOp::MIN_UINT_RTN, LdsOp::MIN_UINT_RET},
    {Action::atomic_umax, RatOp::MAX_UINT_RTN, LdsOp::MAX_UINT_RET},
    {Action::atomic_and, RatOp::AND_RTN, LdsOp::AND_RET},
    {Action::atomic_or, RatOp::OR_RTN, LdsOp::OR_RET},
    {Action::atomic_xor, RatOp::XOR_RTN, LdsOp::XOR_RET},
    {Action::atomic_increment, RatOp::INC_UINT_RTN, LdsOp::INC_RET},
    {Action::atomic_decrement, RatOp::DEC_UINT_RTN, LdsOp::DEC_RET},
    {Action::atomic_mask_or, RatOp::MSKOR_RTN, LdsOp::MSKOR_RET},
    {Action::atomic_exchange, RatOp::XCHG_RTN, LdsOp::XCHG_RET},
    {Action::atomic_compare, RatOp::CMPXCHG_INT_RTN, LdsOp::CMP_XCHG_RET},
};

class MemoryTranslator {
public:
  MemoryTranslator(const Translation& translation, const il::Instruction& instruction)
      : translation_(translation), b_(translation.builder), registers_(translation.registers),
        declarations_(translation.declarations), instruction_(instruction),
        controls_(instruction.controls), row_(info(instruction.opcode)) {}

  void run() {
    if (row_.group == il::Group::fence)
      fence();
    else if (row_.group == il::Group::shared)
      initialize_shared_registers();
    else if (row_.takes(il::OpcodeInfo::owner_lds))
      owner_lds();
    else if (row_.group == il::Group::lds)
      general_lds();
    else if (row_.group == il::Group::gds)
      gds();
    else if (row_.group == il::Group::counter)
      append_counter();
    else if (instruction_.opcode == Opcode::uav_load || instruction_.opcode == Opcode::uav_store)
      typed_transfer();
    else if (is_typed_uav())
      typed_atomic();
    else
      buffer();
  }

private:
  Lanes source(unsigned index, unsigned lanes = 15) {
    return registers_.read(instruction_.sources[index], row_.source_type, lanes);
  }
  Operand scalar(unsigned index) { return source(index, 1)[0]; }

  Operand scaled(Operand index, std::uint32_t stride, Operand offset) {
    return b_.alu(ADD_INT, b_.alu(MULLO_INT, index, constant(stride)), offset);
  }

  void load(const Access& access, Operand address, unsigned dwords) {
    const auto values =
        b_.append({.kind = Kind::load, .operands = {address}, .access = access}, dwords);
    if (dwords == 1)
      registers_.write_all(instruction_, values[0]);
    else
      registers_.write(instruction_, {values[0], values[1], values[2], values[3]});
  }

  /// Stores the lanes of the `mem` mask, or lane x where the opcode has none.
  void store(const Access& access, Operand address) {
    const unsigned lanes = instruction_.destination ? result_lanes(instruction_) : 1;
    const Lanes values = source(row_.sources - 1, lanes);
    Instr instr{.kind = Kind::store, .operands = {address}, .access = access};
    for (unsigned lane = 0; lane < 4; ++lane) {
      const il::Write write =
          instruction_.destination ? instruction_.destination->mask[lane] : il::Write::keep;
      instr.operands.push_back((lanes >> lane & 1) != 0 ? values[lane]
                               : write == il::Write::keep
                                   ? Operand{}
                                   : float_constant(write == il::Write::one ? 1 : 0));
    }
    b_.append(std::move(instr));
  }

  const Atomic& atomic_row() const {
    return *std::ranges::find(atomics, row_.action, &Atomic::action);
  }

  void atomic(const Access& access, Operand address) {
    const bool returns = row_.has_destination;
    const Atomic& row = atomic_row();
    Instr instr{.kind = Kind::atomic,
                .operands = {address},
                .access = access,
                .lds_op = row.lds,
                .output = {.rat_op = row.rat}};
    for (unsigned i = 1; i < row_.sources; ++i)
      instr.operands.push_back(scalar(i));
    const auto old = b_.append(std::move(instr), returns ? 1 : 0);
    if (returns) registers_.write_all(instruction_, old[0]);
  }

  void buffer() {
    const bool is_uav = row_.group == il::Group::uav;
    const il::Instruction& declared =
        *(is_uav ? declarations_.uavs : declarations_.resources).at(controls_.id);
    const bool is_arena =
        declared.opcode == Opcode::dcl_arena_uav || row_.takes(il::OpcodeInfo::size);
    constexpr std::uint8_t sizes[] = {4, 1, 2};
    const Access access{.space = is_uav ? Space::uav : Space::resource,
                        .bytes = sizes[static_cast<unsigned>(controls_.size)],
                        .read_only = !is_uav || controls_.has(il::Controls::cached),
                        .id = is_arena ? isa::abi::arena_uav : controls_.id};
    if (access.bytes < 4 && (declarations_.uavs.contains(isa::abi::arena_byte_rat) ||
                             declarations_.uavs.contains(isa::abi::arena_short_rat)))
      throw Unsupported{"the arena takes UAVs 9 and 10 for bytes and shorts; use other numbers"};

    const bool structured = !declared.numbers.empty();
    const Lanes position = source(0, structured ? 3 : 1);
    Operand address = position[0];
    if (structured) address = scaled(position[0], declared.numbers[0], position[1]);
    if (row_.action == Action::load)
      load(access, address, row_.takes(il::OpcodeInfo::size) ? 1 : 4);
    else if (row_.action == Action::store)
      store(access, address);
    else
      atomic(access, address);
  }

  void general_lds() {
    const auto [base, stride] = declarations_.lds_allocations.at(controls_.id);
    const bool is_vector = row_.has(il::OpcodeInfo::vector);
    const Lanes position = source(0, stride != 0 && !is_vector ? 3 : 1);
    Operand address = position[0];
    if (stride != 0) address = scaled(address, stride, is_vector ? scalar(1) : position[1]);
    address = b_.alu(ADD_INT, address, constant(base));
    const Access access{.space = Space::lds,
                        .bytes = static_cast<std::uint8_t>(row_.has(il::OpcodeInfo::byte)   ? 1
                                                           : row_.has(il::OpcodeInfo::half) ? 2
                                                                                            : 4),
                        .is_signed = row_.has(il::OpcodeInfo::is_signed)};
    if (row_.action == Action::load)
      load(access, address, is_vector ? 4 : 1);
    else if (row_.action == Action::store)
      store(access, address);
    else
      atomic(access, address);
  }

  void gds_operation(LdsOp op, std::vector<Operand> operands) {
    const auto old = b_.append({.kind = Kind::fetch,
                                .operands = std::move(operands),
                                .access = {.space = Space::gds},
                                .fetch = {.op = isa::FetchOp::MEM_GDS, .gds_op = op}},
                               row_.has_destination ? 1 : 0);
    if (row_.has_destination) registers_.write_all(instruction_, old[0]);
  }

  void gds() {
    const auto [base, stride] = declarations_.gds_allocations.at(controls_.id);
    const Lanes position = source(0, stride != 0 ? 3 : 1);
    std::vector operands{
        b_.alu(ADD_INT, stride != 0 ? scaled(position[0], stride, position[1]) : position[0],
               constant(base))};
    for (unsigned i = 1; i < row_.sources; ++i)
      operands.push_back(scalar(i));
    gds_operation(row_.action == Action::load    ? LdsOp::READ_RET
                  : row_.action == Action::store ? LdsOp::WRITE
                                                 : atomic_row().lds,
                  operands);
  }

  void append_counter() {
    gds_operation(atomic_row().lds,
                  {constant(isa::abi::declared_gds_bytes + 4 * controls_.id), constant(1)});
  }

  /// R700's model, in which each thread owns a run of dwords, laid over Evergreen's flat LDS.
  void owner_lds() {
    const bool overlaid =
        declarations_.absolute_sharing || controls_.has(il::Controls::absolute_sharing);
    const auto address = [&](Operand owner, Operand offset) {
      return b_.alu(LSHL_INT, scaled(owner, declarations_.dwords_per_thread, offset), constant(2));
    };
    const Access access{.space = Space::lds};
    const Operand self = overlaid ? registers_.lane_id() : registers_.flat_id_in_group();
    if (instruction_.opcode == Opcode::lds_write_vec)
      return store(access, address(self, constant(controls_.lds_offset)));
    const Lanes position = source(0, 3);
    if (!controls_.has(il::Controls::neighbor_exchange))
      return load(access, address(position[0], position[1]), 4);

    // Thread k of four gets lane k of what each of the four asked for, given consecutive owners.
    const Operand lane_in_quad = b_.alu(AND_INT, self, constant(3));
    const Operand first = b_.alu(SUB_INT, position[0], lane_in_quad);
    const Operand offset = b_.alu(ADD_INT, position[1], lane_in_quad);
    Lanes values;
    for (unsigned lane = 0; lane < 4; ++lane)
      values[lane] =
          b_.append({.kind = Kind::load,
                     .operands = {address(b_.alu(ADD_INT, first, constant(lane)), offset)},
                     .access = access},
                    1)[0];
    registers_.write(instruction_, values);
  }

  bool is_typed_uav() const {
    return row_.group == il::Group::uav &&
           declarations_.uavs.at(controls_.id)->opcode == Opcode::dcl_uav;
  }

  il::TextureType uav_type() const { return declarations_.uavs.at(controls_.id)->controls.type; }

  void write_texel(RatOp op, const Lanes& data) {
    Instr instr{
        .kind = Kind::output,
        .operands = read_coordinates(translation_, instruction_, uav_type()),
        .access = {.space = Space::uav, .returns = info(op).returns(), .id = controls_.id},
        .output_op = isa::CfOp::MEM_RAT,
        .output = {.indexed = true, .rat = static_cast<std::uint8_t>(controls_.id), .rat_op = op}};
    // The index has no swizzle, so the axes that the surface lacks must hold zero.
    for (unsigned axis = coordinate_count(uav_type()); axis < 3; ++axis)
      instr.operands[axis] = constant(0);
    instr.operands.insert(instr.operands.end(), data.begin(), data.end());
    b_.append(std::move(instr));
  }

  void typed_transfer() {
    if (!is_typed_uav())
      throw Unsupported{fmt::format("'{}' needs a typed UAV, declared by dcl_uav_id", row_.name)};
    if (instruction_.opcode == Opcode::uav_store) return write_texel(RatOp::STORE_TYPED, source(1));
    const auto resource = static_cast<std::uint8_t>(isa::abi::uncached_uav_resource + controls_.id);
    const auto texel =
        b_.append({.kind = Kind::fetch,
                   .operands = read_coordinates(translation_, instruction_, uav_type()),
                   .access = {.space = Space::uav, .id = controls_.id},
                   .fetch = {.op = isa::FetchOp::LD, .resource = resource}},
                  4);
    registers_.write(instruction_, {texel[0], texel[1], texel[2], texel[3]});
  }

  void typed_atomic() {
    if (row_.action == Action::load || row_.action == Action::store)
      throw Unsupported{
          fmt::format("UAV {} is typed, so '{}' cannot address it", controls_.id, row_.name)};
    const Operand value = scalar(1), expected = row_.sources > 2 ? scalar(2) : Operand{};
    const RatOp op = atomic_row().rat;
    if (!row_.has_destination)
      return write_texel(info(op).without_return, {value, {}, {}, expected});
    const Operand slot = b_.function().return_slot;
    write_texel(op, {value, slot, {}, expected});
    registers_.write_all(instruction_, b_.append(Instr::fetch_returned(slot), 1)[0]);
  }

  /// cb0[0] has the first register, the one after the last, and the value of lane y.
  void initialize_shared_registers() {
    const Operand ones = constant(~0U);
    for (std::uint32_t number = 0; number < b_.function().kernel.shared_registers; ++number) {
      const Operand has_begun = b_.alu(SETGE_INT, constant(number), Operand::kcache(0, 0, 0));
      const Operand has_not_ended = b_.alu(SETGT_INT, Operand::kcache(0, 0, 1), constant(number));
      b_.begin_if(b_.alu(AND_INT, has_begun, has_not_ended), true);
      registers_.write({.destination = il::Destination{{il::RegisterKind::shared, number}}},
                       {ones, Operand::kcache(0, 0, 2), ones, ones});
      b_.end_block(Ending::else_);
      b_.end_block(Ending::endif);
    }
  }

  void fence() {
    constexpr unsigned memory =
        il::Controls::fence_memory | il::Controls::fence_read_only | il::Controls::fence_write_only;
    const bool waits = (controls_.flags & memory) != 0;
    if (waits) b_.append({.kind = Kind::wait});
    if (controls_.has(il::Controls::fence_threads))
      b_.append({.kind = Kind::barrier, .op = GROUP_BARRIER});
    else if (!waits)
      b_.append({.kind = Kind::fence});
  }

  const Translation& translation_;
  Builder& b_;
  Registers& registers_;
  const Declarations& declarations_;
  const il::Instruction& instruction_;
  const il::Controls& controls_;
  const il::OpcodeInfo& row_;
};

} // namespace

void translate_memory(const Translation& translation, const il::Instruction& instruction) {
  MemoryTranslator(translation, instruction).run();
}

} // namespace taiga::backend
