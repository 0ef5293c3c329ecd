#include "frontend/emitter.h"
#include "support/llvm_versions.h"

#include <bit>

namespace taiga::frontend {
namespace {

using il::Opcode;
using Rmw = llvm::AtomicRMWInst;

struct Transfer {
  Opcode load, store;
};

Transfer transfer(unsigned space, std::uint32_t bytes, bool uses_arena) {
  if (space != local_space)
    return uses_arena ? Transfer{Opcode::uav_arena_load, Opcode::uav_arena_store}
                      : Transfer{Opcode::uav_raw_load, Opcode::uav_raw_store};
  switch (bytes) {
  case 1: return {Opcode::lds_load_ubyte, Opcode::lds_store_byte};
  case 2: return {Opcode::lds_load_ushort, Opcode::lds_store_short};
  case 4: return {Opcode::lds_load, Opcode::lds_store};
  default: return {Opcode::lds_load_vec, Opcode::lds_store_vec};
  }
}

/// Whole dwords, a short or a byte.
std::uint32_t widest_transfer(std::uint32_t most_bytes, std::uint32_t alignment) {
  const std::uint32_t unit = std::min(most_bytes, alignment);
  if (unit >= 4) return most_bytes / 4 * 4;
  return unit >= 2 ? 2 : 1;
}

struct AtomicOperation {
  Rmw::BinOp operation;
  Opcode global, global_returning, local, local_returning;
};

constexpr AtomicOperation atomic_operations[] = {
    {Rmw::Add, Opcode::uav_add, Opcode::uav_read_add, Opcode::lds_add, Opcode::lds_read_add},
    {Rmw::Sub, Opcode::uav_sub, Opcode::uav_read_sub, Opcode::lds_sub, Opcode::lds_read_sub},
    {Rmw::And, Opcode::uav_and, Opcode::uav_read_and, Opcode::lds_and, Opcode::lds_read_and},
    {Rmw::Or, Opcode::uav_or, Opcode::uav_read_or, Opcode::lds_or, Opcode::lds_read_or},
    {Rmw::Xor, Opcode::uav_xor, Opcode::uav_read_xor, Opcode::lds_xor, Opcode::lds_read_xor},
    {Rmw::Min, Opcode::uav_min, Opcode::uav_read_min, Opcode::lds_min, Opcode::lds_read_min},
    {Rmw::Max, Opcode::uav_max, Opcode::uav_read_max, Opcode::lds_max, Opcode::lds_read_max},
    {Rmw::UMin, Opcode::uav_umin, Opcode::uav_read_umin, Opcode::lds_umin, Opcode::lds_read_umin},
    {Rmw::UMax, Opcode::uav_umax, Opcode::uav_read_umax, Opcode::lds_umax, Opcode::lds_read_umax},
    {Rmw::Xchg, Opcode::uav_read_xchg, Opcode::uav_read_xchg, Opcode::lds_read_xchg,
     Opcode::lds_read_xchg},
    // Compare and exchange, which is an instruction of its own in LLVM.
    {Rmw::BAD_BINOP, Opcode::uav_cmp, Opcode::uav_read_cmp_xchg, Opcode::lds_cmp,
     Opcode::lds_read_cmp_xchg},
};

std::vector<std::pair<llvm::Type*, std::uint32_t>> members(llvm::Type* type,
                                                           const llvm::DataLayout& layout) {
  std::vector<std::pair<llvm::Type*, std::uint32_t>> result;
  if (auto* record = llvm::dyn_cast<llvm::StructType>(type))
    for (const auto [i, member] : llvm::enumerate(record->elements()))
      result.emplace_back(member, layout.getStructLayout(record)->getElementOffset(i));
  else
    for (std::uint64_t i = 0; i < type->getArrayNumElements(); ++i)
      result.emplace_back(type->getArrayElementType(),
                          i * layout.getTypeAllocSize(type->getArrayElementType()));
  return result;
}

} // namespace

/// The variable part of an address, counted in units of which every scale is a multiple.
Word Emitter::scaled_sum(const AddressParts& parts, std::uint32_t unit) {
  Word sum = 0;
  for (const auto& [variable, bytes] : parts.terms) {
    const Word index = integers_.resize(scalar(variable), 32, Extension::sign).word();
    const std::uint32_t scale = bytes / unit;
    const Word term = std::has_single_bit(scale)
                          ? il_.op(Opcode::ishl, {index, std::countr_zero(scale)})
                          : il_.op(Opcode::imul, {index, scale});
    sum = il_.op(Opcode::iadd, {sum, term});
  }
  return sum;
}

/// The constant comes last, where the back end finds it for an instruction's offset field.
Word Emitter::address(const llvm::Value* pointer) {
  const auto& step = *llvm::cast<llvm::GEPOperator>(pointer);
  llvm_versions::OffsetTerms terms;
  llvm::APInt constant(32, 0);
  step.collectOffset(layout_, 32, terms, constant);
  AddressParts parts{
      step.getPointerOperand()->stripAndAccumulateConstantOffsets(layout_, constant, true)};
  for (const auto& [variable, scale] : terms)
    parts.terms.emplace_back(variable, scale.getZExtValue());
  Word base = scalar(parts.base).word();
  std::uint32_t offset = constant.getZExtValue();
  if (base.is_literal()) offset += std::exchange(base, 0).number;
  return il_.op(Opcode::iadd, {il_.op(Opcode::iadd, {base, scaled_sum(parts, 1)}), offset});
}

Emitter::Access Emitter::begin_access(const llvm::Instruction& instruction,
                                      const llvm::Value* pointer) {
  Access access{pointer->getType()->getPointerAddressSpace(), scalar(pointer).word(),
                plan_.cached_loads.contains(&instruction), plan_.array_of.lookup(&instruction)};
  access.in_arena = plan_.arena_accesses.contains(&instruction);
  const PrivateArray& array = plan_.arrays[access.array];
  if (access.space == local_space) {
    access.address = il_.op(Opcode::iadd, {access.address, 0 - plan_.local_bias});
  } else if (access.space != private_space || array.emulated) {
    access.space = global_space;
  } else if (const AddressParts parts = split_address(pointer, function_);
             parts.steps_by(array.element_bytes)) {
    const std::uint32_t start = plan_.offsets.lookup(parts.base) + parts.constant;
    access.first_byte = start % array.element_bytes;
    const std::int32_t elements = std::int32_t(start) >> std::countr_zero(array.element_bytes);
    access.address = il_.op(Opcode::iadd, {scaled_sum(parts, array.element_bytes), elements});
  } else {
    const Word byte = il_.op(Opcode::iadd, {access.address, 0 - array.address});
    access.address = il_.op(Opcode::ushr, {byte, std::countr_zero(array.element_bytes)});
    if (getLoadStoreAlignment(const_cast<llvm::Instruction*>(&instruction)) < 4)
      access.byte_in_word = il_.op(Opcode::iand, {byte, 3});
  }
  return access;
}

std::vector<Emitter::Piece> Emitter::pieces(const Access& access, Piece whole,
                                            llvm::Align alignment) const {
  std::vector<Piece> result;
  for (std::uint32_t at = whole.offset, end = at + whole.bytes; at < end;
       at += result.back().bytes) {
    std::uint32_t aligned = commonAlignment(alignment, at).value();
    std::uint32_t room = access.in_arena ? 4 : 16;
    if (access.space == private_space && !access.byte_in_word) {
      const std::uint32_t element = plan_.arrays[access.array].element_bytes;
      aligned = llvm::MinAlign(4, access.first_byte + at);
      room = element - (access.first_byte + at) % element;
    }
    const std::uint32_t most = std::min(end - at, room);
    result.push_back({at, widest_transfer(most, aligned)});
  }
  return result;
}

il::Controls Emitter::memory_controls(const Access& access, std::uint32_t bytes) {
  if (access.space == local_space) return {.id = lds_id};
  const bool uses_arena = access.uses_arena(bytes);
  il::Controls controls{.id = uses_arena ? arena_uav : default_uav};
  il_.declare(uses_arena ? Opcode::dcl_arena_uav : Opcode::dcl_raw_uav, controls);
  if (bytes < 4) controls.size = bytes == 1 ? il::AccessSize::byte : il::AccessSize::half;
  if (access.cached) controls.flags = il::Controls::cached;
  return controls;
}

/// At a fixed offset, a __constant argument is an ALU operand and needs no fetch.
std::optional<Words> Emitter::read_constant_buffer(const llvm::LoadInst& load) {
  constexpr std::uint32_t last_buffer = 14, buffer_bytes = 4096 * 16;
  if (load.getPointerAddressSpace() != constant_space || load.getType()->isAggregateType())
    return std::nullopt;
  const AddressParts parts = split_address(load.getPointerOperand(), function_);
  const auto* pointer = llvm::dyn_cast<llvm::Argument>(parts.base);
  const std::uint32_t bytes = layout_.getTypeStoreSize(load.getType());
  if (pointer == nullptr || !parts.terms.empty() || parts.constant % 4 != 0 ||
      std::uint64_t{parts.constant} + bytes > buffer_bytes)
    return std::nullopt;
  std::uint32_t& buffer = metadata_.arguments[pointer->getArgNo()].constant_buffer;
  if (buffer == 0 && next_constant_buffer_ > last_buffer) return std::nullopt;
  if (buffer == 0) buffer = next_constant_buffer_++;
  return constant_words(buffer, parts.constant, bytes);
}

Scalars Emitter::load(const llvm::LoadInst& load) {
  if (const auto words = read_constant_buffer(load)) return from_words(*words, load.getType());
  const Access access = begin_access(load, load.getPointerOperand());
  if (access.space == private_space && plan_.arrays[access.array].bytes == 0)
    return zeros(load.getType());
  return load_part(access, load.getType(), 0, load.getAlign());
}

Scalars Emitter::load_part(const Access& access, llvm::Type* type, std::uint32_t offset,
                           llvm::Align alignment) {
  Scalars parts;
  if (type->isAggregateType()) {
    for (const auto& [member, at] : members(type, layout_))
      llvm::append_range(parts, load_part(access, member, offset + at, alignment));
    return parts;
  }
  for (const Piece piece :
       pieces(access, {offset, std::uint32_t(layout_.getTypeStoreSize(type))}, alignment))
    parts.push_back(load_piece(access, piece));
  return integers_.repack(parts, widths(type));
}

Emitter::ArraySlot Emitter::array_slot(const Access& access, Piece piece) {
  const std::uint32_t element = plan_.arrays[access.array].element_bytes;
  const std::uint32_t byte = access.first_byte + piece.offset;
  if (!access.byte_in_word)
    return {il_.op(Opcode::iadd, {access.address, byte / element}), byte % element / 4,
            byte % 4 * 8};
  const Word moved = il_.op(Opcode::iadd, {*access.byte_in_word, byte});
  const Word carry = byte == 0 ? 0 : il_.op(Opcode::ushr, {moved, 2});
  return {il_.op(Opcode::iadd, {access.address, carry}), 0, il_.op(Opcode::ishl, {moved, 3})};
}

Words Emitter::read_slot(const Access& access, const ArraySlot& slot, unsigned lanes) {
  const PrivateArray& array = plan_.arrays[access.array];
  if (array.in_registers && !slot.index.is_literal())
    return il_.select_from_array(access.array, array.elements(), slot.index, slot.lane, lanes);
  return il_.read_array(access.array, slot.index, slot.lane, lanes);
}

void Emitter::write_slot(const Access& access, const ArraySlot& slot, const Words& words) {
  const PrivateArray& array = plan_.arrays[access.array];
  if (array.in_registers && !slot.index.is_literal())
    il_.select_into_array(access.array, array.elements(), slot.index, slot.lane, words);
  else
    il_.write_array(access.array, slot.index, slot.lane, words);
}

Scalar Emitter::load_piece(const Access& access, Piece piece) {
  const unsigned lanes = llvm::divideCeil(piece.bytes, 4);
  Scalar result{{}, 8 * piece.bytes, Extension::zeros};
  if (access.space == private_space) {
    const ArraySlot slot = array_slot(access, piece);
    result.words = read_slot(access, slot, lanes);
    if (piece.bytes < 4)
      result.words[0] = il_.op(Opcode::ubit_extract, {result.width, slot.bit, result.word()});
    return result;
  }
  std::vector<Words> operands{{il_.op(Opcode::iadd, {access.address, piece.offset})}};
  const Opcode opcode = transfer(access.space, piece.bytes, access.uses_arena(piece.bytes)).load;
  if (opcode == Opcode::lds_load_vec) operands.push_back(operands[0]);
  result.words = il_.wide_op(opcode, lanes, operands, memory_controls(access, piece.bytes));
  return result;
}

void Emitter::store(const llvm::StoreInst& store) {
  const Access access = begin_access(store, store.getPointerOperand());
  if (access.space == private_space && plan_.arrays[access.array].bytes == 0) return;
  const Scalars values = value(store.getValueOperand());
  std::span<const Scalar> rest = values;
  store_part(access, store.getValueOperand()->getType(), 0, store.getAlign(), rest);
}

void Emitter::store_part(const Access& access, llvm::Type* type, std::uint32_t offset,
                         llvm::Align alignment, std::span<const Scalar>& values) {
  if (type->isAggregateType()) {
    for (const auto& [member, at] : members(type, layout_))
      store_part(access, member, offset + at, alignment, values);
    return;
  }
  const auto own = values.first(widths(type).size());
  values = values.subspan(own.size());
  const auto all =
      pieces(access, {offset, std::uint32_t(layout_.getTypeStoreSize(type))}, alignment);
  std::vector<unsigned> piece_widths;
  for (const Piece piece : all)
    piece_widths.push_back(8 * piece.bytes);
  const Scalars packed = integers_.repack({own.begin(), own.end()}, piece_widths);
  for (const auto& [piece, bits] : llvm::zip(all, packed))
    store_piece(access, piece, bits.words);
}

void Emitter::store_piece(const Access& access, Piece piece, const Words& words) {
  if (access.space == private_space) {
    const ArraySlot slot = array_slot(access, piece);
    if (piece.bytes >= 4) return write_slot(access, slot, words);
    const Word old = read_slot(access, slot, 1)[0];
    const Word merged = il_.op(Opcode::ubit_insert, {8 * piece.bytes, slot.bit, words[0], old});
    return write_slot(access, slot, {merged});
  }
  std::vector<Words> operands{{il_.op(Opcode::iadd, {access.address, piece.offset})}, words};
  const Opcode opcode = transfer(access.space, piece.bytes, access.uses_arena(piece.bytes)).store;
  if (opcode == Opcode::lds_store_vec) operands = {operands[0], operands[0], words};
  il_.statement(opcode, operands, memory_controls(access, piece.bytes),
                info(opcode).has_destination ? words.size() : 0);
}

Scalars Emitter::atomic(const llvm::Instruction& instruction) {
  const auto* modify = llvm::dyn_cast<Rmw>(&instruction);
  const auto* row =
      std::ranges::find(atomic_operations, modify ? modify->getOperation() : Rmw::BAD_BINOP,
                        &AtomicOperation::operation);
  const Scalar operand = scalar(instruction.getOperand(1));
  const unsigned space = instruction.getOperand(0)->getType()->getPointerAddressSpace();
  if (row == std::end(atomic_operations) || operand.width != 32 || space == private_space)
    return refuse(
        "Evergreen has atomic operations only on 32-bit integers in global or local memory");

  const Access access = begin_access(instruction, instruction.getOperand(0));
  const bool is_local = space == local_space;
  std::vector<Words> operands{{access.address}, operand.words};
  // The LDS takes the expected value first, and a UAV the new one.
  if (!modify)
    operands.insert(operands.begin() + (is_local ? 2 : 1), words(instruction.getOperand(2)));
  const Opcode plain = is_local ? row->local : row->global;
  const Opcode returning = is_local ? row->local_returning : row->global_returning;
  const Opcode opcode = instruction.use_empty() ? plain : returning;
  il::Controls controls = memory_controls(access, 4);
  if (access.in_arena) controls.flags = il::Controls::arena;
  if (!info(opcode).has_destination) {
    il_.statement(opcode, operands, controls);
    return {};
  }
  const Word old = il_.wide_op(opcode, 1, operands, controls)[0];
  if (modify) return {from_word(old)};
  return {from_word(old), from_condition(il_.op(Opcode::ieq, {old, operand.word()}))};
}

} // namespace taiga::frontend
