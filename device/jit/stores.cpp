#include "device/jit/access.h"
#include "support/llvm_versions.h"

namespace taiga::device::jit {
namespace {

class StoreEmitter {
public:
  StoreEmitter(const SliceAccess& where, std::span<const U> values) : a_(where), values_(values) {}

  void run() const {
    if (a_.is_regular && a_.spacing == 0) return store_last_lane();
    if (a_.spacing > max_spacing) return scatter();
    if (a_.is_regular && can_spread()) return store_spread();
    if (a_.is_regular) return store_regular();
    if (can_mask())
      return branch(a_.happens_to_be_regular(), Ir::even, &StoreEmitter::store_masked,
                    &StoreEmitter::scatter);
    branch(a_.happens_to_be_regular() & a_.is_whole_and_inside(), Ir::even,
           &StoreEmitter::store_whole, &StoreEmitter::scatter);
  }

private:
  using Path = void (StoreEmitter::*)() const;

  void branch(B condition, Ir::Odds odds, Path taken, Path otherwise) const {
    const auto emitter_of = [&](Path path) {
      return [this, path] {
        (this->*path)();
        return Quad{};
      };
    };
    either(condition, odds, emitter_of(taken), emitter_of(otherwise));
  }

  U vector(unsigned element) const {
    return U::of(ir_.splat(values_[std::min(element, a_.count - 1)].ref, a_.lanes));
  }

  /// No other thread can touch these spaces, so idle lanes may be written back as they were.
  bool can_blend() const { return a_.access.space <= private_space; }

  bool can_mask() const {
    if (a_.count != 1 || a_.spacing != a_.access.bytes()) return false;
    const HostVectors needed = a_.spacing == 4 ? HostVectors::avx2 : HostVectors::avx512;
    return can_blend() || ir_.target.vectors >= needed;
  }

  bool can_spread() const {
    const bool is_field = a_.access.bytes() == 4 && (a_.spacing == 8 || a_.spacing == 16);
    return is_field && ir_.target.instructions == HostVectors::avx512;
  }

  /// One field of each small structure, as the LDS takes a vector: masked stores leave the gaps.
  void store_spread() const {
    constexpr unsigned width = 16;
    const unsigned step = a_.spacing / 4;
    const U fields = step == 2 ? 0x5555 : 0x1111;
    const U wanted = a_.slice.active & to_bits(a_.inside());
    Ref values = vector(0).ref, start = signed_first_pointer();
    for (unsigned first = 0; first < a_.lanes; first += width / step) {
      Ref part = ir_.shuffle(values, values, width, [&](unsigned i) { return first + i / step; });
      const U mask =
          U::of(ir_.intrinsic("llvm.x86.bmi.pdep.32", {}, {(wanted >> first).ref, fields.ref}));
      store_where(from_bits(mask, width), part, ir_.at(start, std::size_t{first} * a_.spacing));
    }
  }

  /// As a signed offset, a first address just below 2^32 leaves the later lanes in their places.
  Ref signed_first_pointer() const { return ir_.at(a_.pointer(0), a_.first().ref); }

  void store_where(B wanted, Ref values, Ref start) const {
    ir_.intrinsic("llvm.masked.store", {LLVMTypeOf(values), LLVMTypeOf(start)},
                  llvm_versions::masked_operands({values, start}, U(1).ref, {wanted.ref}));
  }

  void store_regular() const {
    branch(a_.is_whole_and_inside(), can_mask() ? Ir::likely : Ir::nearly_certain,
           &StoreEmitter::store_whole,
           can_mask() ? &StoreEmitter::store_some : &StoreEmitter::scatter);
  }

  /// AVX2's masked store is slow on some processors, so a whole slice goes round it.
  void store_masked() const {
    if (can_blend() || ir_.target.vectors == HostVectors::avx512) return store_some();
    store_regular();
  }

  void store_some() const {
    const B wanted = a_.slice.active_lanes() & a_.inside();
    LLVMTypeRef type = Ir::vector_of(a_.element_type(), a_.lanes);
    if (can_blend() && ir_.target.vectors != HostVectors::avx512) {
      Ref start = a_.clamped_first_pointer();
      const U old = a_.widened(ir_.load(type, start, 1));
      return ir_.store(a_.narrowed(select(wanted, vector(0), old)), start, 1);
    }
    store_where(wanted, a_.narrowed(vector(0)), signed_first_pointer());
  }

  void store_whole() const {
    Ref start = a_.first_pointer();
    const unsigned lanes = a_.lanes, count = a_.count;
    if (a_.spacing == a_.access.bytes() && count == 1)
      return ir_.store(a_.narrowed(vector(0)), start, 1);
    if (a_.spacing == a_.access.bytes() && count == 2) {
      const auto alternate = [&](unsigned i) { return i / 2 + i % 2 * lanes; };
      return ir_.store(ir_.shuffle(vector(0).ref, vector(1).ref, 2 * lanes, alternate), start, 1);
    }
    const Quad columns{vector(0), vector(1), vector(2), vector(3)};
    const Quad rows = count == 1 ? columns : transposed(columns);
    for (unsigned lane = 0; lane < lanes; ++lane) {
      Ref row = rows[lane % 4].ref;
      Ref value = count == 1
                      ? a_.narrowed(U::of(ir_.lane(row, lane)))
                      : ir_.shuffle(row, row, count, [&](unsigned i) { return lane / 4 * 4 + i; });
      ir_.store(value, ir_.at(start, std::size_t{lane} * a_.spacing), 1);
    }
  }

  std::vector<LaneSlot> value_slots() const {
    std::vector<LaneSlot> slots;
    for (unsigned i = 0; i < a_.count; ++i)
      slots.emplace_back(1 + i, values_[i]);
    return slots;
  }

  void store_lane(U address, const std::vector<LaneSlot>& slots, U lane) const {
    Ref to = a_.pointer(address);
    for (unsigned i = 0; i < a_.count; ++i)
      ir_.store(a_.narrowed(slots[i][lane]), ir_.at(to, std::size_t{4} * i), 1);
  }

  void store_last_lane() const {
    const auto store = [&] {
      const U active = a_.slice.active;
      Ref above = ir_.intrinsic("llvm.ctlz", {LLVMTypeOf(active.ref)}, {active.ref, B(true).ref});
      store_lane(a_.first(), value_slots(), 31 - U::of(above));
      return Quad{};
    };
    either(a_.first() < a_.limit, Ir::nearly_certain, store, [] { return Quad{}; });
  }

  void scatter() const {
    const U all = a_.addresses();
    const bool has_instruction =
        ir_.target.vectors == HostVectors::avx512 && a_.access.bytes() == 4;
    if (has_instruction && ir_.target.native_gathers) {
      Ref pointers = ir_.at(a_.pointer(0), all.ref);
      const B wanted = a_.slice.active_lanes() & a_.inside();
      ir_.intrinsic(
          "llvm.masked.scatter", {LLVMTypeOf(all.ref), LLVMTypeOf(pointers)},
          llvm_versions::masked_operands({vector(0).ref, pointers}, U(1).ref, {wanted.ref}));
      return;
    }
    const LaneSlot addresses(0, all);
    const std::vector<LaneSlot> slots = value_slots();
    for_each_lane(a_.slice, a_.slice.active & to_bits(a_.inside()),
                  [&](U lane) { store_lane(addresses[lane], slots, lane); });
  }

  Ir& ir_ = Ir::current();
  const SliceAccess& a_;
  const std::span<const U> values_;
};

} // namespace

void emit_store(const SliceAccess& where, std::span<const U> values) {
  StoreEmitter(where, values).run();
}

U emit_lds_atomic(const SliceAccess& where, const Step& step, std::span<const U> operands) {
  const LaneSlot addresses(0, where.addresses() & ~3U);
  const LaneSlot second(1, operands[0]), third(2, operands[1]);
  std::optional<LaneSlot> results;
  if (step.outputs != 0) results.emplace(3, ramp(where.lanes, 0));
  for_each_lane(where.slice, where.slice.active & to_bits(where.inside()), [&](U lane) {
    Ref cell = where.pointer(addresses[lane]);
    const std::array in{second[lane], third[lane]};
    const U old = where.element_at(cell, 0);
    U::ir().store(emit_op(step.op, std::array{old, in[0], in[1]})[0].ref, cell, 4);
    if (results) results->set(lane, old);
  });
  return results ? results->whole() : U();
}

} // namespace taiga::device::jit
