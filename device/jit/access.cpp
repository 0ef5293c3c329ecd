#include "device/jit/access.h"

namespace taiga::device::jit {
namespace {

using Quad = std::array<U, 4>;

/// Each access has a path for addresses that are evenly spaced and all inside, which moves whole
/// vectors, and one for anything else.
class AccessEmitter {
public:
  explicit AccessEmitter(const SliceAccess& slice)
      : s_(slice), lanes_(slice.lanes), count_(slice.access.elements), bytes_(slice.access.bytes()),
        element_(LLVMIntTypeInContext(ir_.context, 8 * slice.access.element_bytes)),
        address_((slice.index << slice.access.shift) + slice.access.offset),
        spacing_(slice.stride ? *slice.stride << slice.access.shift : bytes_),
        first_(slice.stride ? address_ : U::of(ir_.lane(address_.ref, 0))) {}

  Quad load() {
    if (s_.stride == 0U) return scalar_load();
    const unsigned element = s_.access.element_bytes;
    if (spacing_ < bytes_ || spacing_ % element != 0 || (count_ <= 2 && spacing_ > 4 * element) ||
        spacing_ > 4096)
      return gather();
    const Label general = branch_on_regularity(true), done = ir_.label();
    const Quad fast = regular_load();
    const Label fast_end = ir_.here();
    ir_.jump(done);
    ir_.enter(general);
    Quad values = gather();
    const Label general_end = ir_.here();
    ir_.jump(done);
    ir_.enter(done);
    for (unsigned i = 0; i < count_; ++i)
      values[i] = U::of(ir_.phi({{fast[i].ref, fast_end}, {values[i].ref, general_end}}));
    return values;
  }

  void store(std::span<const U> in) {
    Quad values;
    for (unsigned i = 0; i < 4; ++i)
      values[i] = U::of(ir_.splat(in[std::min(i, count_ - 1)].ref, lanes_));
    if (spacing_ != bytes_) return scatter(values);
    // No other thread can touch this memory, so idle lanes may be written back as they were.
    const bool blends = count_ == 1 && s_.access.space <= private_space;
    const B whole = s_.active == UINT32_MAX >> (32 - lanes_);
    const Label general = branch_on_regularity(blends ? B(true) : whole), done = ir_.label();
    regular_store(blends ? Quad{select(from_bits(s_.active, lanes_), values[0], regular_load()[0])}
                         : values);
    ir_.jump(done);
    ir_.enter(general);
    scatter(values);
    ir_.jump(done);
    ir_.enter(done);
  }

private:
  Ref pointer(U address) const { return ir_.at(s_.data, convert<std::uint64_t>(address).ref); }
  U addresses() const { return s_.stride ? address_ + ramp(lanes_, spacing_) : address_; }
  B wanted(U addresses) const { return from_bits(s_.active, lanes_) & (addresses < s_.limit); }
  U widened(Ref elements) const {
    return U::of(
        LLVMBuildZExt(ir_.builder, elements, ir_.type<std::uint32_t>(Ir::lanes_of(elements)), ""));
  }
  Ref narrowed(U value) const {
    return LLVMBuildTrunc(ir_.builder, value.ref, Ir::vector_of(element_, value.lanes()), "");
  }

  /// Goes on in the regular path, and gives the label of the other.
  Label branch_on_regularity(B also) {
    const U limit =
        ir_.hoisted([&] { return U::call("llvm.usub.sat", s_.limit, U((lanes_ - 1) * spacing_)); });
    const Label regular = ir_.label(), general = ir_.label();
    if (!s_.stride) {
      const Label spaced = ir_.label();
      const U difference = address_ ^ (first_ + ramp(lanes_, spacing_));
      ir_.branch((U::of(ir_.intrinsic("llvm.vector.reduce.or", {LLVMTypeOf(difference.ref)},
                                      {difference.ref})) == 0)
                     .ref,
                 spaced, general);
      ir_.enter(spaced);
    }
    ir_.branch(((first_ < limit) & also).ref, regular, general, Ir::nearly_certain);
    ir_.enter(regular);
    return general;
  }

  Quad scalar_load() {
    Ref zeros = LLVMGetNamedGlobal(ir_.module, "zeros");
    if (zeros == nullptr) {
      zeros = LLVMAddGlobal(ir_.module, ir_.type<std::uint32_t>(4), "zeros");
      LLVMSetInitializer(zeros, LLVMConstNull(ir_.type<std::uint32_t>(4)));
      LLVMSetGlobalConstant(zeros, 1);
      LLVMSetLinkage(zeros, LLVMPrivateLinkage);
    }
    Ref from =
        LLVMBuildSelect(ir_.builder, (address_ < s_.limit).ref, pointer(address_), zeros, "");
    Quad values;
    for (unsigned i = 0; i < count_; ++i)
      values[i] = widened(ir_.load(element_, ir_.at(from, std::size_t{4} * i), 1));
    return values;
  }

  /// Exchanges rows and columns within each group of four lanes.
  Quad transposed(const Quad& in) const {
    const auto mix = [&](U a, U b, unsigned run, unsigned half) {
      return U::of(ir_.shuffle(a.ref, b.ref, lanes_, [&](unsigned i) {
        return i / 4 * 4 + 2 * half + (run == 1 ? i % 4 / 2 : i % 2) + i / run % 2 * lanes_;
      }));
    };
    const U low01 = mix(in[0], in[1], 1, 0), high01 = mix(in[0], in[1], 1, 1);
    const U low23 = mix(in[2], in[3], 1, 0), high23 = mix(in[2], in[3], 1, 1);
    return {mix(low01, low23, 2, 0), mix(low01, low23, 2, 1), mix(high01, high23, 2, 0),
            mix(high01, high23, 2, 1)};
  }

  /// Loads four dwords for each lane.
  Quad load_quads(auto pointer_of_lane) const {
    Quad rows;
    for (unsigned row = 0; row < 4; ++row) {
      std::vector<Ref> parts;
      for (unsigned lane = row; lane < lanes_; lane += 4)
        parts.push_back(ir_.load(ir_.type<std::uint32_t>(4), pointer_of_lane(lane), 1));
      for (; parts.size() > 1; parts.resize(parts.size() / 2))
        for (std::size_t i = 0; i < parts.size() / 2; ++i)
          parts[i] = ir_.shuffle(parts[2 * i], parts[2 * i + 1], 2 * Ir::lanes_of(parts[2 * i]),
                                 std::identity{});
      rows[row] = U::of(parts[0]);
    }
    return transposed(rows);
  }

  Quad regular_load() const {
    Ref start = pointer(first_);
    const unsigned step = spacing_ / s_.access.element_bytes;
    if (s_.access.element_bytes == 4 && step > 2)
      return load_quads([&](unsigned lane) { return ir_.at(start, std::size_t{lane} * spacing_); });
    Ref all = ir_.load(Ir::vector_of(element_, lanes_ * step), start, 1);
    Quad values;
    for (unsigned i = 0; i < count_; ++i)
      values[i] = widened(step == 1 ? all : ir_.shuffle(all, all, lanes_, [&](unsigned lane) {
        return lane * step + i;
      }));
    return values;
  }

  void regular_store(const Quad& values) const {
    Ref start = pointer(first_);
    if (count_ == 1) return ir_.store(narrowed(values[0]), start, 1);
    if (count_ == 2) return ir_.store(join(values[0], values[1]).ref, start, 1);
    const Quad rows = transposed(values);
    for (unsigned lane = 0; lane < lanes_; ++lane) {
      Ref row = rows[lane % 4].ref;
      ir_.store(ir_.shuffle(row, row, count_, [&](unsigned i) { return lane / 4 * 4 + i; }),
                ir_.at(start, std::size_t{lane} * bytes_), 1);
    }
  }

  Quad gather() const {
    const U all = addresses();
    const B lanes = wanted(all);
    Quad values;
    if (count_ > 2) {
      Ref slot = ir_.stack_slot(LLVMTypeOf(all.ref));
      ir_.store(select(lanes, all, 0).ref, slot, 4);
      values = load_quads([&](unsigned lane) { return pointer(spilled(slot, U(lane))); });
      for (U& value : values)
        value = select(lanes, value, 0);
      return values;
    }
    LLVMTypeRef type = ir_.type<std::uint32_t>(lanes_);
    for (unsigned i = 0; i < count_; ++i) {
      Ref pointers = ir_.at(ir_.at(s_.data, std::size_t{4} * i), all.ref);
      values[i] = U::of(ir_.intrinsic("llvm.masked.gather", {type, LLVMTypeOf(pointers)},
                                      {pointers, U(1).ref, lanes.ref, LLVMConstNull(type)}));
    }
    if (bytes_ < 4) values[0] = values[0] & ((1U << 8 * bytes_) - 1);
    return values;
  }

  U spilled(Ref slot, U lane) const {
    Ref value = ir_.load(ir_.type<std::uint32_t>(),
                         ir_.at(slot, (convert<std::uint64_t>(lane) << 2).ref), 4);
    // Reading the slot is faster than the extractions that LLVM would make of it.
    LLVMSetVolatile(value, 1);
    return U::of(value);
  }

  void scatter(const Quad& values) const {
    const U all = addresses();
    const auto spill = [&](U vector) {
      Ref slot = ir_.stack_slot(LLVMTypeOf(vector.ref));
      ir_.store(vector.ref, slot, 4);
      return slot;
    };
    Ref address_slot = spill(all);
    std::array<Ref, 4> slots{};
    for (unsigned i = 0; i < count_; ++i)
      slots[i] = spill(values[i]);
    const U lanes = s_.active & to_bits(all < s_.limit);
    const Label before = ir_.here();
    Label loop = ir_.label();
    const Label done = ir_.label();
    ir_.branch((lanes != 0).ref, loop, done, Ir::likely);
    ir_.enter(loop);
    const U left = U::of(ir_.phi({{lanes.ref, before}}));
    const U lane =
        U::of(ir_.intrinsic("llvm.cttz", {LLVMTypeOf(left.ref)}, {left.ref, B(true).ref}));
    Ref to = pointer(spilled(address_slot, lane));
    for (unsigned i = 0; i < count_; ++i)
      ir_.store(narrowed(spilled(slots[i], lane)), ir_.at(to, std::size_t{4} * i), 1);
    U next = left & (left - 1);
    LLVMAddIncoming(left.ref, &next.ref, &loop, 1);
    ir_.branch((next != 0).ref, loop, done, Ir::likely);
    ir_.enter(done);
  }

  Ir& ir_ = Ir::current();
  const SliceAccess& s_;
  const unsigned lanes_, count_, bytes_;
  LLVMTypeRef element_;
  const U address_;
  const std::uint32_t spacing_; ///< Known, or if the address is a vector, hoped for.
  const U first_;
};

} // namespace

std::array<U, 4> emit_load(const SliceAccess& slice) { return AccessEmitter(slice).load(); }

void emit_store(const SliceAccess& slice, std::span<const U> values) {
  AccessEmitter(slice).store(values);
}

} // namespace taiga::device::jit
