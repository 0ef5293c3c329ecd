#pragma once

#include "device/executable.h"
#include "device/jit/client.h"
#include "device/observer.h"
#include "device/workers.h"
#include "isa/chip.h"

namespace taiga::device {

/// The largest group that the hardware can start, whatever OpenCL allows.
inline constexpr std::uint32_t max_group_items = 1024;

struct GroupRange {
  std::uint64_t first = 0, end = 0;
};

/// Runs the groups of one launch at a time, in ascending order, over the host's threads. It
/// allocates only when a launch needs more room than any before it.
class Dispatcher {
public:
  Dispatcher(const isa::Chip& chip, const Options& options);

  Result<> prepare(Variant& variant) const { return jit_.prepare(variant); }

  /// The variant must have been bound for this launch. With `events` it must be faithful.
  Result<> run(const isa::Kernel& kernel, const std::shared_ptr<Variant>& variant,
               const Launch& launch, GroupRange groups, EventSource* events);

  /// Makes room for the groups of that many threads.
  Result<> reserve(const Plan& plan, const Launch& launch, unsigned threads);

  /// What a watched group has left in the LDS and in its wavefronts' state.
  void save_leftovers(Replayer::Checkpoint& checkpoint) const;
  Result<> restore_leftovers(const Replayer::Checkpoint& checkpoint);

private:
  /// Cache-line-aligned bytes that cost nothing until they are touched.
  struct Buffer {
    std::unique_ptr<std::byte, void (*)(void*)> bytes{nullptr, std::free};
    std::size_t size = 0;

    bool reserve(std::size_t wanted);
  };
  /// What one thread keeps from launch to launch.
  struct ThreadStorage {
    Buffer lds, waves;
  };
  class GroupRunner;

  void lay_out_lanes(const std::array<std::uint32_t, 3>& group_size);
  void clear_guards(ThreadStorage& storage) const;
  void work(unsigned worker);
  Result<> run_side_by_side(const isa::Kernel& kernel);
  Result<> reserve(const Plan& plan, const Launch& launch, std::span<ThreadStorage> storage) const;
  bool is_worth_sharing(const Plan& plan, std::uint64_t groups) const;

  const isa::Chip& chip_;
  const Options options_;
  const Interpreter interpreter_;
  const JitClient jit_;
  std::vector<ThreadStorage> storage_;
  std::array<std::uint32_t, 3> laid_out_size_{};
  std::vector<RowStorage> lane_values_; ///< For each wavefront of a group, by LaneValue.

  // The launch that is running.
  const Launch* launch_ = nullptr;
  const std::shared_ptr<Variant>* variant_ = nullptr;
  EventSource* events_ = nullptr;
  Result<> verdict_; ///< Of the observers, on going on.
  std::uint32_t items_ = 0, waves_ = 0;
  std::uint64_t end_group_ = 0;
  std::atomic<const Step*> stopped_at_ = nullptr; ///< The loop in which the launch failed.
  alignas(64) std::atomic<std::uint64_t> next_group_ = 0;

  Workers workers_;
};

} // namespace taiga::device
