#include "device/jit/access.h"
#include "support/llvm_versions.h"

namespace taiga::device::jit {
namespace {

class LoadEmitter {
public:
  explicit LoadEmitter(const SliceAccess& where) : a_(where), is_guarded_(where.guard() != 0) {}

  Quad run() const {
    if (a_.is_regular && a_.spacing == 0) return scalar();
    // A whole slice must fit into the guard, into which a stray first address is clamped.
    if (a_.spacing > (is_guarded_ ? a_.guard() / a_.lanes : max_spacing)) return gather();
    const auto regular = [&] {
      return evenly_spaced(is_guarded_ ? a_.clamped_first_pointer() : a_.first_pointer());
    };
    if (a_.is_regular && is_guarded_) return regular();
    if (a_.is_regular)
      return either(a_.all_inside(), Ir::nearly_certain, regular, [&] { return lane_by_lane(); });
    const B spaced = a_.happens_to_be_regular();
    return either(is_guarded_ ? spaced : spaced & a_.all_inside(), Ir::even, regular,
                  [&] { return gather(); });
  }

private:
  Ref pointer_or_zeros(U address) const {
    Ref zeros = LLVMGetNamedGlobal(ir_.module, "zeros");
    if (zeros == nullptr) {
      zeros = LLVMAddGlobal(ir_.module, ir_.type<std::uint32_t>(4), "zeros");
      LLVMSetInitializer(zeros, LLVMConstNull(ir_.type<std::uint32_t>(4)));
      LLVMSetGlobalConstant(zeros, 1);
      LLVMSetLinkage(zeros, LLVMPrivateLinkage);
    }
    return LLVMBuildSelect(ir_.builder, (address < a_.limit).ref, a_.pointer(address), zeros, "");
  }

  Quad scalar() const {
    Ref from = is_guarded_ ? a_.clamped_first_pointer() : pointer_or_zeros(a_.first());
    Quad values;
    for (unsigned i = 0; i < a_.count; ++i)
      values[i] = a_.element_at(from, i);
    return values;
  }

  Quad load_lanes(const std::function<Ref(unsigned)>& pointer_of_lane) const {
    if (a_.count > 1) {
      Quad values = load_quads(a_.lanes, pointer_of_lane);
      std::fill(values.begin() + a_.count, values.end(), U());
      return values;
    }
    Ref vector = LLVMGetPoison(ir_.type<std::uint32_t>(a_.lanes));
    for (unsigned lane = 0; lane < a_.lanes; ++lane)
      vector = LLVMBuildInsertElement(ir_.builder, vector,
                                      a_.element_at(pointer_of_lane(lane), 0).ref, U(lane).ref, "");
    return {U::of(vector)};
  }

  /// Up to this many elements apart, it pays to load all that lies between, and shuffle.
  unsigned widest_shuffled_step() const {
    if (a_.access.element_bytes != 4) return 4;
    // Only a guard has room for what is loaded beyond the last lane's element.
    const bool has_room = is_guarded_ || a_.spacing == a_.access.bytes();
    const bool is_cheaper = a_.count == 1 || ir_.target.vectors == HostVectors::avx512;
    return has_room && is_cheaper ? 4 : 2;
  }

  Quad evenly_spaced(Ref start) const {
    const unsigned element = a_.access.element_bytes, step = a_.spacing / element;
    if (a_.spacing % element != 0 || step < a_.count || step > widest_shuffled_step()) {
      if (gathers_natively()) return {native_gather(start, ramp(a_.lanes, a_.spacing), B(true))};
      return load_lanes(
          [&](unsigned lane) { return ir_.at(start, std::size_t{lane} * a_.spacing); });
    }
    Ref all = ir_.load(Ir::vector_of(a_.element_type(), a_.lanes * step), start, 1);
    Quad values;
    for (unsigned i = 0; i < a_.count; ++i) {
      const auto pick = [&](unsigned lane) { return lane * step + i; };
      values[i] = a_.widened(step == 1 ? all : ir_.shuffle(all, all, a_.lanes, pick));
    }
    return values;
  }

  bool gathers_natively() const { return ir_.target.native_gathers && a_.count == 1; }

  /// The offsets are signed. A narrow element is cut from a dword, for which every space has room.
  U native_gather(Ref start, U offsets, B wanted) const {
    LLVMTypeRef type = ir_.type<std::uint32_t>(a_.lanes);
    Ref pointers = ir_.at(start, offsets.ref);
    const U dwords = U::of(ir_.intrinsic(
        "llvm.masked.gather", {type, LLVMTypeOf(pointers)},
        llvm_versions::masked_operands({pointers}, U(1).ref,
                                       {ir_.splat(wanted.ref, a_.lanes), LLVMConstNull(type)})));
    const unsigned bits = 8 * a_.access.element_bytes;
    return bits == 32 ? dwords : dwords & ((1U << bits) - 1);
  }

  Quad gather() const {
    const U all = a_.addresses();
    if (gathers_natively()) {
      const B readable = is_guarded_ ? all + a_.leading_guard() < a_.end_of_memory() : a_.inside();
      return {native_gather(a_.pointer(0), all, readable & a_.slice.active_lanes())};
    }
    if (!a_.access.whole_memory) return gather_all();
    const U count = U::call("llvm.ctpop", a_.slice.active);
    return either(
        count > a_.lanes / 4, Ir::likely, [&] { return gather_all(); },
        [&] { return gather_active(); });
  }

  /// For a slice in which few lanes run, as in the search of a graph. It has at least one.
  Quad gather_active() const {
    const LaneSlot offsets(0, a_.clamped(a_.addresses()));
    const Label before = ir_.here(), done = ir_.label();
    Label loop = ir_.label();
    ir_.jump(loop);
    ir_.enter(loop);
    const U left = U::of(ir_.phi({{a_.slice.active.ref, before}}));
    Quad so_far, values;
    for (unsigned i = 0; i < a_.count; ++i)
      so_far[i] = U::of(ir_.phi({{ramp(a_.lanes, 0).ref, before}}));
    const U lane = lowest_lane(left);
    Ref from = a_.guarded_pointer(offsets[lane]);
    for (unsigned i = 0; i < a_.count; ++i) {
      values[i] = select(ramp(a_.lanes, 1) == lane, a_.element_at(from, i), so_far[i]);
      LLVMAddIncoming(so_far[i].ref, &values[i].ref, &loop, 1);
    }
    U next = left & (left - 1);
    LLVMAddIncoming(left.ref, &next.ref, &loop, 1);
    ir_.branch((next != 0).ref, loop, done);
    ir_.enter(done);
    return values;
  }

  Quad gather_all() const {
    const U all = a_.addresses();
    // What idle lanes hold could lead anywhere, at the price of a cache miss or a page fault.
    const bool is_small = a_.access.space <= private_space;
    const U wanted = is_small ? all : select(a_.slice.active_lanes(), all, 0);
    if (is_guarded_) {
      const LaneSlot offsets(0, a_.clamped(wanted));
      return load_lanes([&](unsigned lane) { return a_.guarded_pointer(offsets[lane]); });
    }
    const LaneSlot addresses(0, select(wanted < a_.limit, wanted, 0));
    Quad values = load_lanes([&](unsigned lane) { return a_.pointer(addresses[lane]); });
    for (unsigned i = 0; i < a_.count; ++i)
      values[i] = select(wanted < a_.limit, values[i], 0);
    return values;
  }

  /// Little code, for evenly spaced addresses that cross the end of their space.
  Quad lane_by_lane() const {
    std::vector<LaneSlot> slots;
    for (unsigned i = 0; i < a_.count; ++i)
      slots.emplace_back(i, ramp(a_.lanes, 0));
    for_each_lane(a_.slice, a_.slice.all(), [&](U lane) {
      Ref from = pointer_or_zeros(a_.first() + lane * a_.spacing);
      for (unsigned i = 0; i < a_.count; ++i)
        slots[i].set(lane, a_.element_at(from, i));
    });
    Quad values;
    std::ranges::transform(slots, values.begin(), &LaneSlot::whole);
    return values;
  }

  Ir& ir_ = Ir::current();
  const SliceAccess& a_;
  const bool is_guarded_;
};

} // namespace

Quad load_quads(unsigned lanes, const std::function<Ref(unsigned)>& pointer_of_lane) {
  Ir& ir = Ir::current();
  Quad rows;
  for (unsigned row = 0; row < 4; ++row) {
    std::vector<Ref> parts;
    for (unsigned lane = row; lane < lanes; lane += 4)
      parts.push_back(ir.load(ir.type<std::uint32_t>(4), pointer_of_lane(lane), 1));
    rows[row] = U::of(ir.concatenate(std::move(parts)));
  }
  return transposed(rows);
}

Quad emit_load(const SliceAccess& where) { return LoadEmitter(where).run(); }

} // namespace taiga::device::jit
