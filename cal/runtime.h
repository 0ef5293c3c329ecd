#pragma once

#include "cal/call.h"
#include "cal/include/cal_ext_counter.h"
#include "runtime/il_module.h"

#include <fmt/core.h>
#include <utility>
#include <variant>

// The state behind libaticalrt's handles.
namespace taiga::cal {

using Module = runtime::IlModule;
using runtime::ElementType;
using runtime::Resource;

inline constexpr unsigned pitch_alignment = 64;

/// Never reuses a handle, so a stale one is always noticed.
template <class T> class Handles {
public:
  explicit Handles(const char* kind) : kind_(kind) {}

  CALuint add(T value) { return entries_.emplace(++last_, std::move(value)).first->first; }
  T& operator[](CALuint handle) {
    const auto found = entries_.find(handle);
    if (found == entries_.end())
      fail(CAL_RESULT_BAD_HANDLE, fmt::format("{} is not a live {} handle", handle, kind_));
    return found->second;
  }
  void remove(CALuint handle) {
    (*this)[handle];
    entries_.erase(handle);
  }
  const char* kind() const { return kind_; }
  std::map<CALuint, T>& all() { return entries_; }

private:
  const char* kind_;
  CALuint last_ = 0;
  std::map<CALuint, T> entries_;
};

struct ResourceState {
  std::shared_ptr<Resource> resource;
  std::byte* pinned = nullptr; ///< The application's memory, which is copied around each use.
  std::vector<std::byte> rows; ///< What a mapping of a tiled resource shows.
  bool mapped = false;
  bool is_remote = false; ///< On a card it would lie in the host's memory.
};

/// Compares two readings of the card's clock.
struct Counter {
  CALcountertype type;
  std::optional<timing::Clock::Reading> begin, end;
};

struct Context {
  struct Name {
    CALmodule module;
    Module::Variable* variable;
  };

  Handles<CALresource> memories{"memory"};
  Handles<Module> modules{"module"}; ///< A module's handle is that of its one function too.
  Handles<Name> names{"name"};
  Handles<Counter> counters{"counter"};
  CALevent last_event = 0;
};

struct Runtime {
  runtime::Card* card;
  Handles<std::monostate> devices{"device"};
  Handles<ResourceState> resources{"resource"};
  Handles<Context> contexts{"context"};

  /// Advances the card's clock by the time that the resource's bytes take.
  void spend_on(timing::Transfer transfer, const ResourceState& entry) const {
    card->clock().spend_on(transfer, entry.resource->row_major_bytes());
  }
};

/// Runs an entry point's body, one at a time, between calInit and calShutdown.
CALresult with_runtime(const std::function<void(Runtime&)>& body);

// Reached through calExtGetProc.
CALresult create_pinned_2d(CALresource* resource, CALdevice device, CALvoid* memory, CALuint width,
                           CALuint height, CALformat format, CALuint size, CALuint flags);
CALresult run_with_parameters(CALevent* event, CALcontext context, CALfunc function,
                              const CALdomain* domain, const CALdomainparam* parameters);
CALresult create_counter(CALcounter* counter, CALcontext context, CALcountertype type);
CALresult destroy_counter(CALcontext context, CALcounter counter);
CALresult begin_counter(CALcontext context, CALcounter counter);
CALresult end_counter(CALcontext context, CALcounter counter);
CALresult read_counter(CALfloat* result, CALcontext context, CALcounter counter);

} // namespace taiga::cal
