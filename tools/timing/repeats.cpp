#include "tools/timing/repeats.h"

#include "device/memory.h"
#include "support/hash.h"

#include <algorithm>
#include <utility>

namespace taiga::timing {
namespace {

/// Memory is hashed only after a launch that ran for about four times as long as that takes. So
/// the host's speed decides whether a launch runs, but not what comes of it.
constexpr double bytes_worth_hashing_per_second = 2e9, least_seconds = 0.002;

/// Everything in a launch that a kernel can depend on.
std::uint64_t hash_of(const isa::Kernel& kernel, const device::Launch& launch) {
  std::vector<std::uint32_t> words;
  const auto add = [&](auto... values) {
    (words.push_back(static_cast<std::uint32_t>(values)), ...);
  };
  const auto add_all = [&](const auto& values) {
    add(values.size());
    for (const auto value : values)
      add(value);
  };
  const auto add_surface = [&](const device::Surface& surface) {
    add(surface.kind);
    if (surface.kind == device::SurfaceKind::unbound) return;
    const auto& [kind, base, bytes, stride, format, swizzle, extent, row_pitch, slice_pitch, tiled,
                 uncached] = surface;
    add(base, bytes, stride, format.data, format.number, format.is_signed, row_pitch, slice_pitch,
        tiled, uncached);
    add_all(swizzle);
    add_all(extent);
  };
  add(kernel.registers, kernel.lds_bytes, kernel.scratch_elements, kernel.keeps_f32_denormals,
      kernel.keeps_f64_denormals);
  add(kernel.boolean_constants);
  add_all(kernel.loop_constants);
  add_all(kernel.comparisons);
  add_all(launch.group_size);
  add_all(launch.group_count);
  add(launch.lds_bytes);
  std::ranges::for_each(launch.constant_buffers, add_all);
  std::ranges::for_each(launch.resources, add_surface);
  std::ranges::for_each(launch.rats, add_surface);
  add_surface(launch.global_buffer);
  for (const device::Sampler& sampler : launch.samplers)
    add(sampler.address, sampler.filter);
  for (const std::optional<device::Address>& counter : launch.append_counters)
    add(counter.value_or(0));
  return hash_elements(std::span(kernel.words), hash_elements(std::span(words)));
}

} // namespace

void RepeatDetector::allocated(device::Address address, std::uint64_t bytes) {
  const std::scoped_lock lock(allocations_mutex_);
  allocations_[address] = bytes;
}

void RepeatDetector::released(device::Address address) {
  const std::scoped_lock lock(allocations_mutex_);
  allocations_.erase(address);
}

/// Of every allocation, since a kernel may stray from its arguments.
std::uint64_t RepeatDetector::hash_of_memory() {
  std::unique_lock lock(allocations_mutex_);
  const auto allocations = allocations_;
  lock.unlock();
  std::uint64_t hash = 0;
  for (const auto& [address, bytes] : allocations)
    hash = hash_elements(std::span(memory_->at(address), bytes), hash + address);
  return hash;
}

bool RepeatDetector::begin_launch(const tools::LaunchInfo& info) {
  const device::Launch& launch = info.launch;
  // Only OpenCL's kernels are known to keep nothing in the chip from one launch to the next, and
  // batches change the constants as they go.
  const bool is_plain = !info.kernel.metadata.empty() && info.kernel.shared_registers == 0 &&
                        !launch.before_batch && !launch.domain && !launch.partition;
  const auto hash = is_plain ? std::optional(hash_of(info.kernel, launch)) : std::nullopt;
  const bool is_as_before = std::exchange(last_launch_, hash) == hash && is_plain;

  memory_ = &info.memory;
  before_.reset();
  if (is_as_before && last_run_.count() > least_seconds) {
    const auto bytes = static_cast<double>(memory_->size() - memory_->free_bytes());
    if (bytes < last_run_.count() * bytes_worth_hashing_per_second) before_ = hash_of_memory();
  }
  started_ = Clock::now();
  return before_ && before_ == fixed_point_;
}

void RepeatDetector::end_launch(bool succeeded) {
  last_run_ = Clock::now() - started_;
  const bool changed_nothing = succeeded && before_ && before_ == hash_of_memory();
  fixed_point_ = changed_nothing ? before_ : std::nullopt;
}

} // namespace taiga::timing
