#include "device/plan/lower_parts.h"
#include "isa/abi.h"

#include <cstddef>

// What wavefronts do together across groups. One lane acts for each wavefront. All run on one
// thread, and take turns only at the end of a loop's trip, so nothing here need be atomic.
namespace taiga::device {
namespace {

using Resource = SyncState::Resource;

/// A dword of the SyncState.
struct Word {
  PlanBuilder& b;
  std::uint32_t offset;
  Row index = b.literal(0); ///< In bytes.

  Access access() const {
    return {.offset = offset, .space = b.space(sync_space), .coherent = true};
  }
  Row load() const { return b.load(access(), index)[0]; }
  void store(Row value) const { b.store(access(), index, {&value, 1}); }
  /// Gives what it was.
  Row add(Row value) const {
    const Row old = load();
    store(b.compute(Op::ADD_INT, {old, value}));
    return old;
  }
};

/// A copy that outlasts branches and loops.
Row kept(PlanBuilder& b, Row value) {
  const Row row = b.new_row(true);
  b.assign(row, value);
  return row;
}

void in_first_lane(PlanBuilder& b, Flow& flow, const std::function<void()>& body) {
  const auto is_first = [&] {
    const Row high = b.compute(Op::MBCNT_32HI_INT, {b.wave_value(WaveValue::mask_high), b.lane()});
    const Row before = b.compute(Op::MBCNT_32LO_ACCUM_PREV_INT,
                                 {b.wave_value(WaveValue::mask_low), b.lane(), high});
    return b.compute(Op::SETE_INT, {before, b.literal(0)});
  };
  flow.only_where(is_first, [&] {
    Word{b, offsetof(SyncState, operations)}.add(b.literal(1));
    body();
  });
}

Row value_of(PlanBuilder& b, const isa::WaveSync& sync) {
  if (sync.value_index_mode != 0) return b.index_of_mode(sync.value_index_mode);
  return b.literal(sync.is_signed && sync.value >= 512 ? sync.value - 1024 : sync.value);
}

/// The byte offset among the resources.
Row resource_of(PlanBuilder& b, const isa::WaveSync& sync) {
  Row number = b.literal(sync.resource);
  if (sync.resource_index_mode != 0)
    number = b.compute(Op::ADD_INT, {number, b.index_of_mode(sync.resource_index_mode)});
  number = b.compute(Op::AND_INT, {number, b.literal(isa::WaveSync::resource_count - 1)});
  return b.compute(Op::MUL_UINT24, {number, b.literal(sizeof(Resource))});
}

Word member_of(PlanBuilder& b, Row resource, std::size_t offset) {
  return {b, std::uint32_t(offsetof(SyncState, resources) + offset), resource};
}

void take_semaphore(PlanBuilder& b, Flow& flow, const Word& semaphore) {
  flow.repeat_while([&] {
    const Row value = semaphore.load();
    const Row is_free = b.compute(Op::SETGT_INT, {value, b.literal(0)});
    semaphore.store(b.compute(Op::ADD_INT, {value, is_free}));
    return b.compute(Op::NOT_INT, {is_free});
  });
}

void wait_at_barrier(PlanBuilder& b, Flow& flow, Row resource, Row wavefronts) {
  const Word arrivals = member_of(b, resource, offsetof(Resource, arrivals));
  const Word opened = member_of(b, resource, offsetof(Resource, barriers_opened));
  const Row arrived = b.compute(Op::ADD_INT, {arrivals.load(), b.literal(1)});
  const Row is_last = b.compute(Op::SETGE_INT, {arrived, wavefronts});
  arrivals.store(b.compute(Op::CNDE_INT, {is_last, arrived, b.literal(0)}));
  const Row before = kept(b, opened.add(b.compute(Op::AND_INT, {is_last, b.literal(1)})));
  b.commit();
  flow.repeat_while([&] { return b.compute(Op::SETE_INT, {opened.load(), before}); });
}

/// Wavefronts are numbered in the order of their groups, and then within each.
Row wavefront_number(PlanBuilder& b) {
  Row number = b.wave_value(WaveValue::group_z);
  const auto append = [&](Row count, WaveValue digit) {
    number = b.compute(Op::MULLO_UINT, {number, count});
    number = b.compute(Op::ADD_INT, {number, b.wave_value(digit)});
  };
  for (const unsigned axis : {1U, 0U})
    append(b.constant(
               {Constant::kcache, isa::abi::grid_buffer, 4 * isa::abi::group_count_element + axis}),
           WaveValue(axis));
  append(b.constant({Constant::waves_in_group}), WaveValue::wave_in_group);
  return number;
}

void take_turn(PlanBuilder& b, Flow& flow) {
  const Word turn{b, offsetof(SyncState, ordered_turn)};
  const Row own = kept(b, wavefront_number(b));
  b.commit();
  flow.repeat_while([&] { return b.compute(Op::SETGT_UINT, {own, turn.load()}); });
  const Row next = b.compute(Op::ADD_INT, {own, b.literal(1)});
  turn.store(b.compute(Op::MAX_UINT, {turn.load(), next}));
}

} // namespace

void lower_wave_sync(PlanBuilder& b, Flow& flow, const isa::WaveSync& sync) {
  using enum isa::WaveSync::Operation;
  b.plan.waits_for_any_group |= sync.operation == wait || sync.operation == barrier;
  in_first_lane(b, flow, [&] {
    const Row resource = kept(b, resource_of(b, sync));
    b.commit();
    const Word value = member_of(b, resource, offsetof(Resource, value));
    switch (sync.operation) {
    case signal: value.add(b.literal(1)); break;
    case wait: take_semaphore(b, flow, value); break;
    case barrier: wait_at_barrier(b, flow, resource, value_of(b, sync)); break;
    case initialise: value.store(value_of(b, sync)); break;
    }
  });
}

std::array<Row, 2> broadcast(PlanBuilder& b, Flow& flow,
                             const std::function<std::array<Row, 2>()>& get) {
  const Word first{b, offsetof(SyncState, broadcast)}, second{b, first.offset + 4};
  in_first_lane(b, flow, [&] {
    const std::array<Row, 2> values = get();
    first.store(values[0]);
    second.store(values[1]);
  });
  return {first.load(), second.load()};
}

Row allocate_in_order(PlanBuilder& b, Flow& flow, const std::function<Row()>& count) {
  take_turn(b, flow);
  const Word total{b, offsetof(SyncState, ordered_count)};
  return total.add(b.compute(Op::AND_INT, {count(), b.literal(127)}));
}

void give_up_turn(PlanBuilder& b, Flow& flow) {
  in_first_lane(b, flow, [&] { take_turn(b, flow); });
}

} // namespace taiga::device
