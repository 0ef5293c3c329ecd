#include "device/device.h"

#include "device/binder.h"
#include "device/dispatch.h"
#include "device/event_source.h"
#include "device/plan/lower.h"
#include "isa/encoding.h"
#include "support/fork.h"

#include <algorithm>
#include <fmt/format.h>

namespace taiga::device {
namespace {

constexpr std::size_t max_variants = 32;

Result<> check_shape(const Launch& launch, const isa::Kernel& kernel, const isa::Chip& chip) {
  const auto [x, y, z] = launch.group_size;
  const double items = double(x) * y * z;
  if (items == 0 || items > max_group_items)
    return Error{
        fmt::format("a group has 1 to {} work-items, not {} x {} x {}", max_group_items, x, y, z)};
  if (double(launch.group_count[0]) * launch.group_count[1] * launch.group_count[2] >= 0x1p63)
    return Error{"the launch has too many groups"};
  if (const std::uint32_t lds_bytes = launch.lds_bytes_for(kernel); lds_bytes > chip.lds_bytes)
    return Error{fmt::format("'{}' needs {} bytes of local memory, and {} has {}", kernel.name,
                             lds_bytes, chip.name, chip.lds_bytes)};
  return {};
}

/// Finds or makes the variant, and moves it to the front of the executable's.
Result<std::shared_ptr<Variant>> variant_for(Executable& executable, const isa::Chip& chip,
                                             const Launch& launch, Lowering lowering) {
  auto& variants = executable.variants;
  auto found = std::ranges::find_if(variants, [&](const auto& variant) {
    return variant->plan.lowering == lowering &&
           is_compatible(variant->plan, executable.kernel, chip, launch);
  });
  if (found == variants.end()) {
    Result<Plan> plan = lower(executable.kernel, executable.code, chip, launch, lowering);
    if (!plan) return plan.error();
    if (variants.size() == max_variants) variants.pop_back();
    found = variants.insert(variants.end(), std::make_shared<Variant>(std::move(*plan)));
  }
  std::rotate(variants.begin(), found, found + 1);
  return variants.front();
}

/// Takes one launch through its groups: first those that are watched, then the rest.
class LaunchRunner final : Replayer {
public:
  LaunchRunner(const isa::Chip& chip, const Options& options, Binder& binder,
               Dispatcher& dispatcher, Executable& executable, const Launch& launch)
      : chip_(chip), options_(options), binder_(binder), dispatcher_(dispatcher),
        executable_(executable), launch_(launch), groups_(launch.groups()) {
    if (options.perturbation_seed) perturbation_.emplace(*options.perturbation_seed);
  }

  Result<> run(std::span<Observer* const> observers) {
    Result<> result = observers.empty() && !perturbation_ ? Result<>{} : run_watched(observers);
    if (result && next_group_ < groups_) result = run_unwatched();
    if (has_begun_) binder_.end_launch(launch_);
    return result;
  }

private:
  Result<> run_watched(std::span<Observer* const> observers) {
    TAIGA_TRY(choose_variant(Lowering::faithful));
    if (variant_->plan.waits_for_any_group && groups_ > 1)
      return Error{
          fmt::format("the groups of '{}' wait for each other, so they cannot run one at a "
                      "time, as tools and --perturb need",
                      executable_.kernel.name)};
    TAIGA_TRY(dispatcher_.reserve(variant_->plan, launch_, 1));
    const Execution execution = describe();
    EventSource events(execution, observers, perturbation_ ? &*perturbation_ : nullptr);
    while (next_group_ < groups_) {
      bind_batch_of(next_group_);
      const std::uint64_t group = group_at(next_group_);
      if (!events.begin_group(group) && !perturbation_) break;
      ++next_group_;
      TAIGA_TRY(
          dispatcher_.run(executable_.kernel, variant_, launch_, {group, group + 1}, &events));
      events.end_group();
    }
    return {};
  }

  /// The group that runs after that many others. Its batch must be bound.
  std::uint64_t group_at(std::uint64_t done) const {
    // Groups on one SIMD hand shared registers on to each other, and allocations have an order.
    const Plan& plan = variant_->plan;
    if (!perturbation_ || plan.uses({Space::shared_registers}) || plan.uses(sync_space))
      return done;
    return batch_.first + perturbation_->reorder(done - batch_.first, batch_.end - batch_.first);
  }

  Execution describe() {
    const isa::Chip& chip = launch_.partition ? launch_.partition->chip : chip_;
    return {chip, executable_.kernel, executable_.code, launch_, variant_->plan, this};
  }

  Checkpoint checkpoint() const override {
    Checkpoint checkpoint{next_group_};
    dispatcher_.save_leftovers(checkpoint);
    return checkpoint;
  }

  Result<> replay(const Checkpoint& from, Observer& observer) override {
    Options alone = options_;
    alone.threads = 1;
    alone.instruction_budget = 0;
    Dispatcher spare(chip_, alone);
    TAIGA_TRY(spare.restore_leftovers(from));
    const Execution execution = describe();
    Observer* const observers[] = {&observer};
    EventSource events(execution, observers, perturbation_ ? &*perturbation_ : nullptr);
    for (std::uint64_t done = from.groups_done; done < groups_; ++done) {
      bind_batch_of(done);
      const std::uint64_t group = group_at(done);
      if (!events.begin_group(group)) break;
      TAIGA_TRY(spare.run(executable_.kernel, variant_, launch_, {group, group + 1}, &events));
      events.end_group();
    }
    return {};
  }

  Result<> run_unwatched() {
    TAIGA_TRY(choose_variant(Lowering::optimized));
    TAIGA_TRY(dispatcher_.prepare(*variant_));
    while (next_group_ < groups_) {
      bind_batch_of(next_group_);
      const GroupRange rest{std::exchange(next_group_, batch_.end), batch_.end};
      TAIGA_TRY(dispatcher_.run(executable_.kernel, variant_, launch_, rest, nullptr));
    }
    return {};
  }

  Result<> choose_variant(Lowering lowering) {
    auto variant = variant_for(executable_, chip_, launch_, lowering);
    if (!variant) return variant.error();
    variant_ = std::move(*variant);
    if (!std::exchange(has_begun_, true)) binder_.begin_launch(variant_->plan, launch_);
    is_bound_ = false;
    return {};
  }

  void bind_batch_of(std::uint64_t group) {
    if (group < batch_.first || group >= batch_.end) {
      batch_.first = group - group % launch_.batch_groups;
      batch_.end = batch_.first + std::min(launch_.batch_groups, groups_ - batch_.first);
      if (launch_.before_batch) launch_.before_batch(batch_.first);
      is_bound_ = false;
    }
    if (!std::exchange(is_bound_, true)) binder_.bind(*variant_, executable_.kernel, launch_);
  }

  const isa::Chip& chip_;
  const Options& options_;
  Binder& binder_;
  Dispatcher& dispatcher_;
  Executable& executable_;
  const Launch& launch_;
  const std::uint64_t groups_;
  std::optional<Perturbation> perturbation_;
  std::shared_ptr<Variant> variant_;
  std::uint64_t next_group_ = 0;
  GroupRange batch_; ///< The one that is bound.
  bool has_begun_ = false, is_bound_ = false;
};

} // namespace

struct Device::State {
  /// What belongs to one process. The child of a fork has none of its parent's threads, and may
  /// have inherited the mutex held, so it abandons this and makes its own.
  struct Process {
    Process(const State& state, const Process* parents)
        : abandoned(parents), dispatcher(state.chip, state.options) {}

    const Process* abandoned; ///< Kept in reach, so that LeakSanitizer does not blame the child.

    const unsigned generation = fork_generation();
    std::mutex mutex;
    Dispatcher dispatcher;
  };

  const isa::Chip chip;
  const Options options;
  const std::unique_ptr<Memory> memory;
  Binder binder{chip, *memory};
  std::atomic<Process*> current = nullptr;

  Process& process() {
    Process* found = current;
    if (found != nullptr && found->generation == fork_generation()) return *found;
    auto made = std::make_unique<Process>(*this, found);
    return current.compare_exchange_strong(found, made.get()) ? *made.release() : *found;
  }
};

Device::Device(std::unique_ptr<State> state) : state_(std::move(state)) {}

Device::~Device() {
  const State::Process* process = state_->current;
  if (process != nullptr && process->generation == fork_generation()) delete process;
}

Result<std::unique_ptr<Device>> Device::create(const isa::Chip& chip, const Options& options) {
  if (chip.compute_units == 0 ||
      (chip.wavefront_size != 16 && chip.wavefront_size != 32 && chip.wavefront_size != 64))
    return Error{"a chip needs a compute unit, and wavefronts of 16, 32 or 64 lanes"};
  Result<std::unique_ptr<Memory>> memory = Memory::create(chip.memory_bytes);
  if (!memory) return memory.error();
  std::unique_ptr<State> state(new State{chip, options, std::move(*memory)});
  return std::unique_ptr<Device>(new Device(std::move(state)));
}

Result<std::unique_ptr<Device>> Device::create(const isa::Chip& chip, const Settings& settings) {
  const Result<Options> options = Options::from(settings);
  return options ? create(chip, *options) : options.error();
}

const isa::Chip& Device::chip() const { return state_->chip; }

Memory& Device::memory() { return *state_->memory; }

Result<std::shared_ptr<Executable>> Device::load(const isa::Kernel& kernel) {
  Result<isa::Code> code = isa::decode(kernel);
  if (!code) return code.error();
  // What can be refused does not depend on the launch, so any will do.
  TAIGA_TRY(lower(kernel, *code, state_->chip, Launch{}, Lowering::optimized));
  return std::make_shared<Executable>(Executable{kernel, std::move(*code), {}});
}

Result<> Device::run(Executable& executable, const Launch& launch,
                     std::span<Observer* const> observers) {
  TAIGA_TRY(check_shape(launch, executable.kernel, state_->chip));
  State::Process& process = state_->process();
  const std::scoped_lock lock(process.mutex);
  LaunchRunner runner(state_->chip, state_->options, state_->binder, process.dispatcher, executable,
                      launch);
  return runner.run(observers);
}

} // namespace taiga::device
