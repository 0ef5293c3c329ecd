#include "device/dispatch.h"

#include "device/event_source.h"
#include "device/float_mode.h"
#include "support/hash.h"

#include <algorithm>
#include <cstring>
#include <deque>
#include <fmt/format.h>
#include <thread>

namespace taiga::device {
namespace {

/// The instructions that a wavefront may spend in loops before the others get a turn.
constexpr std::int64_t turn_length = 1 << 15;
/// The same where wavefronts wait for each other, since waiting uses up a whole turn.
constexpr std::int64_t waiting_turn_length = 64;
/// Launches with fewer steps than this end before a sleeping thread could help.
constexpr std::uint64_t steps_worth_sharing = 4000;
constexpr unsigned steps_per_instruction = 3; ///< About.
constexpr unsigned min_lanes = 16;
constexpr unsigned lane_value_count = unsigned(LaneValue::count);

std::int64_t turn_for(const Plan& plan, std::uint64_t budget) {
  const std::int64_t usual = plan.uses(sync_space) ? waiting_turn_length : turn_length;
  return budget == 0 ? usual : std::int64_t(std::min<std::uint64_t>(usual, budget));
}

std::string source_line_of(const isa::Kernel& kernel, const isa::Provenance& from) {
  const isa::Origin origin =
      from.origin < kernel.origins.size() ? kernel.origins[from.origin] : isa::Origin{};
  if (origin.line != 0 && origin.file < kernel.files.size())
    return fmt::format("{}:{}", kernel.files[origin.file], origin.line);
  return origin.il_line != 0 ? fmt::format("IL line {}", origin.il_line)
                             : fmt::format("slot {}", from.slot);
}

/// The first step of the loop that can name a source line, or else its first step.
isa::Provenance loop_provenance(const isa::Kernel& kernel, const Step* first) {
  for (const Step* step = first; step->kind != StepKind::end; ++step) {
    if (step->from.origin < kernel.origins.size() && kernel.origins[step->from.origin].line != 0)
      return step->from;
    if (step->kind == StepKind::loop_end && step->frame == first[-1].frame) break;
  }
  return first->from;
}

const Interpreter& interpreter_for(HostVectors vectors) {
  switch (vectors) {
  case HostVectors::avx512: return avx512::interpreter;
  case HostVectors::avx2: return avx2::interpreter;
  default: return baseline::interpreter;
  }
}

} // namespace

bool Dispatcher::Buffer::reserve(std::size_t wanted) {
  wanted = (wanted + 63) / 64 * 64;
  if (wanted <= size) return true;
  bytes.reset(static_cast<std::byte*>(std::aligned_alloc(64, wanted)));
  size = bytes ? wanted : 0;
  return bytes != nullptr;
}

/// One thread's part in a launch.
class Dispatcher::GroupRunner {
public:
  GroupRunner(Dispatcher& dispatcher, ThreadStorage& storage)
      : d_(dispatcher), storage_(storage), variant_(**d_.variant_), layout_(variant_.plan),
        turn_(turn_for(variant_.plan, d_.options_.instruction_budget)) {}

  void run(std::uint64_t first, std::uint64_t end) {
    const auto& count = d_.launch_->group_count;
    move_to(first);
    for (std::uint64_t group = first;
         group < end && d_.stopped_at_.load(std::memory_order_relaxed) == nullptr; ++group) {
      start_group(group);
      while (!is_finished() && d_.stopped_at_.load(std::memory_order_relaxed) == nullptr)
        run_round();
      if (unreported_steps_ > 1 << 14) report_work();
      if (++position_[unsigned(WaveValue::simd)] == d_.chip_.compute_units)
        position_[unsigned(WaveValue::simd)] = 0;
      for (unsigned axis = 0; axis < 3 && ++position_[axis] == count[axis]; ++axis)
        position_[axis] = 0;
    }
    report_work();
  }

  /// In the interpreter a batch is short, so that its thread can soon make way for the JIT.
  std::uint64_t largest_batch() const { return (interpreting_ ? 64 : 2048) / d_.waves_; }

  void move_to(std::uint64_t group) {
    const auto [x, y, z] = unflatten(group, d_.launch_->group_count);
    position_ = {x, y, z, std::uint32_t(group % d_.chip_.compute_units)};
  }

  /// Gives each wavefront of the group at the current position its first turn.
  [[gnu::always_inline]] void start_group(std::uint64_t group) {
    const WaveFunction native = variant_.native.load(std::memory_order_acquire);
    interpreting_ = native == nullptr || hands_over_;
    engine_ = interpreting_ ? d_.interpreter_.run : native;
    if (d_.events_ != nullptr) engine_ = d_.interpreter_.run_observed;
    position_[unsigned(WaveValue::hardware_group)] = group % 8;
    if (const Partition* partition = d_.launch_->partition.get())
      position_[unsigned(WaveValue::simd)] = partition->units[group % partition->units.size()];
    ++groups_begun_;
    unsigned count = 0, at_barrier = 0;
    for (unsigned index = 0; index < d_.waves_; ++index) {
      Wave& wave = start_wave(count, d_.events_ == nullptr ? index : wavefront_at(index));
      contexts_[count] = {&wave, Stop::finished, 0, engine_, wave.active};
      take_turn(contexts_[count]);
      at_barrier += contexts_[count].stop == Stop::barrier ? 1 : 0;
      if (contexts_[count].stop != Stop::finished) ++count;
    }
    unfinished_ = context_count_ = count;
    at_barrier_ = at_barrier;
  }

  /// Gives another turn to each that can go on.
  [[gnu::always_inline]] void run_round() {
    // A barrier opens when every wavefront that has not finished is at one.
    const Stop ready = at_barrier_ == unfinished_ ? Stop::barrier : Stop::out_of_fuel;
    if (ready == Stop::barrier) at_barrier_ = 0;
    std::span round(contexts_, context_count_);
    if (ready == Stop::barrier && unfinished_ == context_count_ && !interpreting_ &&
        d_.events_ == nullptr) {
      at_barrier_ = run_in_ring(round);
      unfinished_ -= round[at_barrier_].stop == Stop::finished ? 1 : 0;
      round = round.subspan(at_barrier_ + 1);
    }
    for (Context& each : round) {
      if (each.stop != ready) continue;
      if (interpreting_) try_handing_over(each);
      take_turn(each);
      at_barrier_ += each.stop == Stop::barrier ? 1 : 0;
      unfinished_ -= each.stop == Stop::finished ? 1 : 0;
    }
  }

  bool is_finished() const { return unfinished_ == 0; }

  /// Whether all that could go on are in a loop that starts by reading the SyncState.
  bool is_waiting() const {
    const auto is_busy = [&](const Context& each) {
      if (each.stop != Stop::out_of_fuel) return false;
      const Step& next = each.wave->steps[each.wave->next];
      return !is_access(next.kind) || variant_.plan.spaces[next.access.space] != sync_space;
    };
    return at_barrier_ != unfinished_ &&
           std::ranges::none_of(std::span(contexts_, context_count_), is_busy);
  }

private:
  /// A wavefront between its turns.
  struct Context {
    Wave* wave;
    Stop stop;
    std::uint64_t spent;
    WaveFunction engine;
    std::uint64_t all_lanes;
  };

  /// A wavefront that finishes in one turn leaves its state, still in the cache, to the next.
  [[gnu::always_inline]] Wave& start_wave(unsigned slot, unsigned index) {
    std::byte* const bytes = storage_.waves.bytes.get() + slot * layout_.end;
    auto* wave = reinterpret_cast<Wave*>(bytes);
    if (slot == slots_ready_) {
      ++slots_ready_;
      wave = new (bytes) Wave{.lds = storage_.lds.bytes.get() + guard_bytes,
                              .private_memory = bytes + layout_.private_memory,
                              .rows = reinterpret_cast<std::uint32_t*>(bytes + layout_.rows),
                              .steps = variant_.plan.steps.data(),
                              .constants = variant_.constants.data(),
                              .constant_rows = variant_.constant_rows[0].lanes.data(),
                              .spaces = variant_.spaces.data(),
                              .run_step = d_.interpreter_.run_step,
                              .events = d_.events_};
      std::memset(bytes + WaveLayout::frame_mask(0, FrameMask::left), 0, sizeof wave->active);
    }
    const unsigned lanes = variant_.plan.lanes;
    wave->active = UINT64_MAX >> (64 - std::min(lanes, d_.items_ - index * lanes));
    if (d_.launch_->domain) wave->active &= lanes_inside(*d_.launch_->domain);
    // With other wavefronts, a shorter turn would change the order of their atomics.
    wave->fuel = hands_over_ && d_.waves_ == 1 ? chance() % 64 : turn_;
    wave->next = 0;
    for (unsigned i = 0; i < position_.size(); ++i)
      wave->values[i] = position_[i];
    wave->values[unsigned(WaveValue::wave_in_group)] = index;
    wave->lane_values = d_.lane_values_[std::size_t{index} * lane_value_count].lanes.data();
    if (d_.events_ != nullptr) [[unlikely]]
      d_.events_->begin_wavefront(*wave);
    return *wave;
  }

  std::uint32_t chance() { return hash_elements(std::span<std::uint32_t>(position_), ++draws_); }

  std::uint64_t lanes_inside(const Domain& domain) const {
    std::uint32_t columns = std::min(8U, domain.width - 8 * position_[0]);
    std::uint32_t rows = std::min(8U, domain.height - d_.launch_->group_size[1] * position_[1]);
    if (variant_.plan.reads_quads) {
      columns += columns % 2;
      rows += rows % 2;
    }
    return (0xFFU >> (8 - columns)) * (0x0101010101010101U >> 8 * (8 - rows));
  }

  [[gnu::always_inline]] void take_turn(Context& context) {
    end_turn(context, context.engine(*context.wave));
  }

  /// Lets compiled code pass from wavefront to wavefront, through any number of barriers, until one
  /// stops for another reason. Gives its place. Those before it have come to the next barrier.
  std::size_t run_in_ring(std::span<Context> ring) {
    for (std::size_t i = 0; i < ring.size(); ++i)
      ring[i].wave->peer = ring[i + 1 == ring.size() ? 0 : i + 1].wave;
    const Stop stop = engine_(*ring[0].wave);
    std::size_t stopped = 0;
    for (std::size_t i = 0; i < ring.size(); ++i)
      if (std::exchange(ring[i].wave->peer, nullptr) == nullptr) stopped = i;
    end_turn(ring[stopped], stop);
    return stopped;
  }

  [[gnu::always_inline]] void end_turn(Context& context, Stop stop) {
    context.stop = stop;
    if (context.stop == Stop::out_of_fuel) [[unlikely]]
      refuel(context);
    else if (context.stop == Stop::finished && interpreting_)
      unreported_steps_ +=
          variant_.plan.steps.size() + steps_per_instruction * (turn_ - context.wave->fuel);
  }

  void refuel(Context& context) {
    const std::uint64_t spent = turn_ - std::exchange(context.wave->fuel, turn_);
    context.spent += spent;
    if (d_.options_.instruction_budget != 0 && context.spent > d_.options_.instruction_budget)
      d_.stopped_at_ = context.wave->steps + context.wave->next;
    if (d_.events_ != nullptr && d_.verdict_) {
      d_.verdict_ = d_.events_->may_continue();
      if (!d_.verdict_) d_.stopped_at_ = context.wave->steps + context.wave->next;
    }
    if (interpreting_) unreported_steps_ += steps_per_instruction * spent;
    report_work();
  }

  /// A group that started before the JIT had finished need not stay in the interpreter.
  void try_handing_over(Context& context) {
    const WaveFunction native = variant_.native.load(std::memory_order_acquire);
    if (native == nullptr || context.engine != d_.interpreter_.run ||
        context.wave->active != context.all_lanes)
      return;
    if (hands_over_ && chance() % 3 == 0) {
      if (d_.waves_ == 1) context.wave->fuel = chance() % 64;
      return;
    }
    hand_over(*context.wave, variant_);
    context.engine = native;
  }

  unsigned wavefront_at(unsigned position) const {
    const Perturbation* perturbation = d_.events_->perturbation;
    const std::uint64_t group =
        position_[0] + 31 * (position_[1] + 31 * std::uint64_t{position_[2]});
    return perturbation != nullptr ? perturbation->reorder(position, d_.waves_, group) : position;
  }

  void report_work() {
    // Compiled code would not help a launch that is watched.
    const std::uint64_t steps = std::exchange(unreported_steps_, 0);
    if (steps == 0 || d_.options_.tiering != Tiering::adaptive || d_.events_ != nullptr) return;
    reported_steps_ += steps;
    const double expected =
        double(reported_steps_) / double(groups_begun_) * double(d_.launch_->groups());
    d_.jit_.note_interpreted(*d_.variant_, steps, expected);
  }

  Dispatcher& d_;
  ThreadStorage& storage_;
  Variant& variant_;
  const WaveLayout layout_;
  const std::int64_t turn_;
  const bool hands_over_ = d_.options_.tiering == Tiering::random_handover && d_.events_ == nullptr;
  WaveFunction engine_ = nullptr;
  bool interpreting_ = true;
  std::array<std::uint32_t, 5> position_{};       ///< By WaveValue.
  Context contexts_[max_group_items / min_lanes]; ///< Those that outlasted their first turn.
  unsigned context_count_ = 0, unfinished_ = 0, at_barrier_ = 0;
  unsigned slots_ready_ = 0;
  std::uint64_t unreported_steps_ = 0, reported_steps_ = 0, groups_begun_ = 0, draws_ = 0;
};

Dispatcher::Dispatcher(const isa::Chip& chip, const Options& options)
    : chip_(chip), options_(options), interpreter_(interpreter_for(options.host_vectors)),
      jit_(options), storage_(options.threads), workers_(options.threads - 1) {}

void Dispatcher::lay_out_lanes(const std::array<std::uint32_t, 3>& group_size) {
  if (group_size == laid_out_size_) return;
  laid_out_size_ = group_size;
  const auto [x, y, z] = group_size;
  lane_values_.resize(std::size_t{waves_} * lane_value_count);
  for (unsigned wave = 0; wave < waves_; ++wave) {
    for (unsigned lane = 0; lane < max_lanes; ++lane) {
      // Lanes past the group's end carry on its pattern, which keeps their addresses regular.
      const unsigned item = wave * chip_.wavefront_size + lane;
      const std::array values = y * z == 1 ? std::array{item, 0U, 0U, lane}
                                           : std::array{item % x, item / x % y, item / x / y, lane};
      for (unsigned i = 0; i < lane_value_count; ++i)
        lane_values_[wave * lane_value_count + i].lanes[lane] = values[i];
    }
  }
}

void Dispatcher::clear_guards(ThreadStorage& storage) const {
  if (!(*variant_)->plan.uses_lds) return;
  std::byte* lds = storage.lds.bytes.get();
  std::memset(lds, 0, guard_bytes);
  std::memset(lds + guard_bytes + (*variant_)->lds_bytes, 0, guard_bytes + sizeof(RowStorage));
}

/// As many groups as the chip can hold at most take turns on this thread.
Result<> Dispatcher::run_side_by_side(const isa::Kernel& kernel) {
  constexpr std::uint64_t groups_per_unit = 8;
  const Variant& variant = **variant_;
  const isa::Chip& chip = launch_->partition ? launch_->partition->chip : chip_;
  const std::uint64_t room = std::clamp<std::uint64_t>(chip.max_wavefronts / waves_, 1,
                                                       groups_per_unit * chip.compute_units);
  std::vector<ThreadStorage> storage(std::min(room, end_group_ - next_group_));
  TAIGA_TRY(reserve(variant.plan, *launch_, storage));
  std::deque<GroupRunner> runners;
  for (ThreadStorage& each : storage) {
    clear_guards(each);
    runners.emplace_back(*this, each);
  }
  const auto& spaces = variant.plan.spaces;
  const auto* state = reinterpret_cast<const SyncState*>(
      variant.spaces[std::ranges::find(spaces, sync_space) - spaces.begin()]);

  const FloatMode mode(variant.plan.host_flushes);
  // What one round frees, the next shows. So two that change nothing will be followed by no other.
  for (unsigned idle_rounds = 0; idle_rounds < 2;) {
    const std::uint32_t operations = state->operations;
    bool is_idle = true;
    for (GroupRunner& runner : runners) {
      if (!runner.is_finished()) {
        runner.run_round();
        is_idle &= runner.is_waiting();
      } else if (next_group_ < end_group_) {
        runner.move_to(next_group_);
        runner.start_group(next_group_++);
        is_idle = false;
      }
    }
    const bool are_finished = std::ranges::all_of(runners, &GroupRunner::is_finished);
    if (stopped_at_ != nullptr || (are_finished && next_group_ == end_group_)) return {};
    idle_rounds = is_idle && state->operations == operations ? idle_rounds + 1 : 0;
  }
  return Error{fmt::format("the wavefronts of '{}' wait at a GLOBAL_WAVE_SYNC for ever; the chip "
                           "runs at most {} of its groups at once",
                           kernel.name, room),
               ErrorKind::kernel_fault};
}

void Dispatcher::work(unsigned worker) {
  const FloatMode mode((*variant_)->plan.host_flushes);
  clear_guards(storage_[worker]);
  GroupRunner runner(*this, storage_[worker]);
  for (std::uint64_t first = next_group_; first < end_group_ && stopped_at_ == nullptr;) {
    // A core does more good compiling than interpreting, so one thread makes way for the JIT.
    if (worker != 0 && worker + 1 == options_.threads && (*variant_)->is_being_compiled) {
      std::this_thread::sleep_for(std::chrono::microseconds(100));
      first = next_group_;
      continue;
    }
    // Batches shrink towards the end, so that the threads finish together.
    const std::uint64_t share = (end_group_ - first) / (4 * std::uint64_t{options_.threads});
    const std::uint64_t end = first + std::clamp<std::uint64_t>(share, 1, runner.largest_batch());
    if (!next_group_.compare_exchange_weak(first, end)) continue;
    runner.run(first, end);
    first = next_group_;
  }
}

void Dispatcher::save_leftovers(Replayer::Checkpoint& checkpoint) const {
  const auto& [lds, waves] = storage_[0];
  checkpoint.lds.assign(lds.bytes.get(), lds.bytes.get() + lds.size);
  checkpoint.wavefronts.assign(waves.bytes.get(), waves.bytes.get() + waves.size);
}

Result<> Dispatcher::restore_leftovers(const Replayer::Checkpoint& checkpoint) {
  auto& [lds, waves] = storage_[0];
  if (!lds.reserve(checkpoint.lds.size()) || !waves.reserve(checkpoint.wavefronts.size()))
    return Error{"the host has no memory for a replay", ErrorKind::host_memory};
  std::ranges::copy(checkpoint.lds, lds.bytes.get());
  std::ranges::copy(checkpoint.wavefronts, waves.bytes.get());
  return {};
}

Result<> Dispatcher::reserve(const Plan& plan, const Launch& launch, unsigned threads) {
  return reserve(plan, launch, std::span(storage_).first(threads));
}

Result<> Dispatcher::reserve(const Plan& plan, const Launch& launch,
                             std::span<ThreadStorage> storage) const {
  const std::size_t wave_bytes = launch.wavefronts_per_group(plan.lanes) * WaveLayout(plan).end;
  for (ThreadStorage& each : storage)
    if (!each.lds.reserve(chip_.lds_bytes + 3 * guard_bytes) || !each.waves.reserve(wave_bytes))
      return Error{"the host has no memory for the kernel's wavefronts", ErrorKind::host_memory};
  return {};
}

bool Dispatcher::is_worth_sharing(const Plan& plan, std::uint64_t groups) const {
  if (options_.threads == 1 || groups == 1) return false;
  // Groups on one SIMD hand shared registers on to each other, so they run in order.
  if (plan.uses({Space::shared_registers}) || plan.uses(sync_space)) return false;
  return plan.has_loops || groups > steps_worth_sharing / waves_ / plan.steps.size();
}

Result<> Dispatcher::run(const isa::Kernel& kernel, const std::shared_ptr<Variant>& variant,
                         const Launch& launch, GroupRange groups, EventSource* events) {
  const Plan& plan = variant->plan;
  items_ = launch.items_per_group();
  waves_ = launch.wavefronts_per_group(plan.lanes);
  lay_out_lanes(launch.group_size);
  launch_ = &launch;
  variant_ = &variant;
  events_ = events;
  next_group_ = groups.first;
  end_group_ = groups.end;
  stopped_at_ = nullptr;
  verdict_ = {};

  const bool share = events == nullptr && is_worth_sharing(plan, groups.end - groups.first);
  TAIGA_TRY(reserve(plan, launch, share ? storage_.size() : 1));
  if (share)
    workers_.open([](void* self, unsigned worker) { static_cast<Dispatcher*>(self)->work(worker); },
                  this);
  if (plan.waits_for_any_group && events == nullptr)
    verdict_ = run_side_by_side(kernel);
  else
    work(0);
  if (share) workers_.close();

  if (stopped_at_ == nullptr || !verdict_) return verdict_;
  const std::string loop = source_line_of(kernel, loop_provenance(kernel, stopped_at_));
  return Error{
      fmt::format("a wavefront of '{}' exceeded the budget of {} instructions in the loop at {}",
                  kernel.name, options_.instruction_budget, loop),
      ErrorKind::kernel_fault};
}

} // namespace taiga::device
