#include "device/memory.h"

#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <mutex>
#include <sys/mman.h>
#include <unordered_map>

namespace taiga::device {
namespace {

constexpr std::uint64_t page_bytes = 4096, huge_page_bytes = 2 << 20;
/// Whole-vector accesses at the end of the last buffer stay inside the mapping.
constexpr std::uint64_t slack_bytes = 64 << 10;
/// Releasing a block this large returns its pages; smaller ones stay for cheap reuse.
constexpr std::uint64_t return_threshold = 32 << 20;

constexpr std::uint64_t round_up(std::uint64_t value, std::uint64_t unit) {
  return (value + unit - 1) / unit * unit;
}

} // namespace

struct Memory::State {
  void* mapping = nullptr;
  std::uint64_t mapping_bytes = 0;
  std::byte* base = nullptr;
  std::uint64_t bytes = 0;
  std::mutex mutex;
  std::map<std::uint64_t, std::uint64_t> free; ///< Start to size.
  std::unordered_map<Address, std::uint64_t> used;

  void advise(std::uint64_t start, std::uint64_t size, std::uint64_t unit, int advice) const {
    const std::uint64_t first = round_up(start, unit), end = (start + size) / unit * unit;
    if (first < end) madvise(base + first, end - first, advice);
  }
};

Memory::Memory(std::unique_ptr<State> state) : state_(std::move(state)) {}

Memory::~Memory() { munmap(state_->mapping, state_->mapping_bytes); }

Result<std::unique_ptr<Memory>> Memory::create(std::uint64_t bytes) {
  if (bytes <= page_bytes || bytes > max_bytes)
    return Error{
        fmt::format("device memory must be above 4 KiB and at most 2 GiB, not {} bytes", bytes)};
  auto state = std::make_unique<State>();
  state->mapping_bytes = bytes + huge_page_bytes + slack_bytes;
  state->mapping = mmap(nullptr, state->mapping_bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (state->mapping == MAP_FAILED)
    return Error{fmt::format("cannot reserve {} MiB of address space for the device", bytes >> 20)};
  const auto start = reinterpret_cast<std::uintptr_t>(state->mapping);
  state->base =
      static_cast<std::byte*>(state->mapping) + (round_up(start, huge_page_bytes) - start);
  state->bytes = bytes;
  state->free[page_bytes] = bytes / alignment * alignment - page_bytes;
  return std::unique_ptr<Memory>(new Memory(std::move(state)));
}

Result<Address> Memory::allocate(std::uint64_t bytes) {
  const std::uint64_t size = round_up(std::clamp<std::uint64_t>(bytes, 1, max_bytes), alignment);
  const std::scoped_lock lock(state_->mutex);
  for (const auto [start, available] : state_->free) {
    if (available < size) continue;
    state_->free.erase(start);
    if (available > size) state_->free[start + size] = available - size;
    state_->used[start] = size;
    state_->advise(start, size, huge_page_bytes, MADV_HUGEPAGE);
    return Address(start);
  }
  return Error{fmt::format("the device has no {} free bytes in one piece", bytes)};
}

void Memory::release(Address address) {
  const std::scoped_lock lock(state_->mutex);
  const auto block = state_->used.extract(address);
  if (!block) return;
  if (block.mapped() >= return_threshold)
    state_->advise(address, block.mapped(), page_bytes, MADV_DONTNEED);
  auto& free = state_->free;
  const auto join_next = [&](auto range) {
    const auto next = std::next(range);
    if (next == free.end() || range->first + range->second != next->first) return;
    range->second += next->second;
    free.erase(next);
  };
  const auto range = free.emplace(address, block.mapped()).first;
  join_next(range);
  if (range != free.begin()) join_next(std::prev(range));
}

std::uint64_t Memory::size() const { return state_->bytes; }

std::byte* Memory::at(Address address) const { return state_->base + address; }

} // namespace taiga::device
