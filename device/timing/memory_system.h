#pragma once

#include "device/timing/profile.h"
#include "device/timing/trace.h"

#include <algorithm>
#include <utility>

namespace taiga::device::timing {

/// Something that serves one request at a time, in the order of arrival.
struct Server {
  double free_at = 0;

  /// When the request is done.
  double serve(double arrival, double cycles) {
    return free_at = std::max(free_at, arrival) + cycles;
  }
};

/// Set-associative, replacing the least recently used.
class Cache {
public:
  struct Entry {
    std::uint32_t key = UINT32_MAX;
    double ready = 0; ///< When its data has arrived.
  };

  Cache(std::size_t entries, std::size_t ways)
      : ways_(ways), entries_(std::max(entries / ways, std::size_t{1}) * ways) {}

  /// The key's entry, and whether it was there before.
  std::pair<Entry&, bool> touch(std::uint32_t key);

private:
  std::size_t ways_;
  std::vector<Entry> entries_;
};

/// Fetch units, caches, channels and DRAM. Requests must come in the order of their times.
class MemorySystem {
public:
  struct Outcome {
    double accepted; ///< When the wavefront may go on after a store.
    double complete;
  };

  MemorySystem(const isa::Chip& chip, std::vector<Cost>& costs);

  Outcome serve(unsigned unit, double now, const Request& request, const Addresses& addresses);
  /// When all that has been asked for is done.
  double drained() const;

private:
  struct Unit {
    Server fetch, store;
    Cache l1;
  };
  struct Bank {
    Server activation;
    Cache rows;
  };
  struct Channel {
    Server port, bus;
    Cache l2, combining;
    std::vector<Bank> banks;
    std::uint32_t last_atomic = UINT32_MAX;
  };
  struct Line {
    std::uint32_t number;
    double port_cycles;
  };

  Channel& channel_of(std::uint32_t line);
  void add_line(std::uint32_t number, double port_cycles);
  void count_lines(const Request& request, Cost& cost) const;
  void count_waits(double now, Cost& cost) const;
  double access_dram(std::uint32_t line, double now, bool writes, double slowdown, Cost& cost);
  double fetch(Unit& unit, double now, const Request& request, const Addresses& addresses,
               Cost& cost);
  double port_cycles(const Request& request, std::uint32_t address);
  Outcome store(Unit& unit, double now, const Request& request, const Addresses& addresses,
                Cost& cost);

  const isa::Chip& chip_;
  std::vector<Cost>& costs_;
  double line_cycles_, row_cycles_;
  std::vector<Unit> units_;
  std::vector<Channel> channels_;
  std::vector<Line> lines_;                 ///< Of the current request.
  std::size_t ascending_ = 0;               ///< Its size, while they are in ascending order.
  double last_channel_ = 0, last_bank_ = 0; ///< When the slowest that it uses is free.
};

} // namespace taiga::device::timing
