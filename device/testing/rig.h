#pragma once

#include "device/device.h"
#include "device/options.h"
#include "isa/abi.h"
#include "isa/testing/build_code.h"
#include "support/testing/fuzz_seeds.h"

#include <cstring>

namespace taiga::device::testing {

using Words = std::vector<std::uint32_t>;

struct Engine {
  Tiering tiering = Tiering::interpreter;
  std::string host_vectors = "auto";
  std::string chip = "cypress";
  std::uint64_t threads = 2;
  std::uint64_t instruction_budget = 0;
  std::optional<jit::Target> jit_target;
  std::string cache_dir;

  std::string name() const {
    constexpr const char* tierings[] = {"interpreter", "jit", "adaptive", "random handover"};
    std::string host = host_vectors;
    if (jit_target && jit_target->vectors == HostVectors::avx512) host += " as avx512";
    if (jit_target && jit_target->native_gathers) host += " with gathers";
    return std::string(tierings[unsigned(tiering)]) + " on " + host + ", " + chip;
  }

  friend void PrintTo(const Engine& engine, std::ostream* out) { *out << engine.name(); }

  /// Throws if it cannot, which fails the test.
  std::unique_ptr<Device> create() const {
    Settings settings;
    settings.host_vectors = host_vectors;
    settings.threads = threads;
    settings.instruction_budget = instruction_budget;
    settings.cache_dir = cache_dir;
    Result<Options> options = Options::from(settings);
    if (options) options->tiering = tiering;
    if (options) options->jit_target = jit_target;
    auto device = options ? Device::create(*isa::find_chip(chip), *options) : options.error();
    if (!device) throw std::runtime_error(name() + ": " + device.error().message);
    return std::move(*device);
  }
};

inline std::vector<Engine> both_engines() { return {{Tiering::interpreter}, {Tiering::jit}}; }

/// Both engines, and the move from one to the other, with each instruction set that this
/// processor has. LLVM also fits the code of AVX-512 and of native gathers to one that has only
/// AVX2.
inline std::vector<Engine> all_engines() {
  constexpr std::pair<const char*, HostVectors> hosts[] = {{"baseline", HostVectors::baseline},
                                                           {"avx2", HostVectors::avx2},
                                                           {"avx512", HostVectors::avx512}};
  std::vector<Engine> engines;
  for (const auto& [name, vectors] : hosts)
    for (const Tiering tiering : {Tiering::interpreter, Tiering::jit, Tiering::random_handover})
      if (host_has(vectors)) engines.push_back({tiering, name});
  if (!host_has(HostVectors::avx2)) return engines;
  for (const HostVectors vectors : {HostVectors::avx2, HostVectors::avx512}) {
    const HostVectors instructions = host_has(vectors) ? vectors : HostVectors::avx2;
    engines.push_back({.tiering = Tiering::jit, .jit_target = {{vectors, true, instructions}}});
  }
  return engines;
}

/// A device and a launch for it.
struct Rig {
  explicit Rig(const Engine& engine = {}) : device(engine.create()) {}

  template <class T> Surface buffer(const std::vector<T>& content) const {
    const auto bytes = std::uint32_t(content.size() * sizeof(T));
    const Address base = *device->memory().allocate(bytes);
    std::memcpy(device->memory().at(base), content.data(), bytes);
    return {.kind = SurfaceKind::buffer, .base = base, .bytes = bytes};
  }

  template <class T> Surface bind(unsigned uav, const std::vector<T>& content) {
    const Surface surface = buffer(content);
    bind_uav(launch, isa::Abi::taiga, uav, surface);
    return surface;
  }

  template <class T = std::uint32_t> std::vector<T> read(const Surface& surface) const {
    std::vector<T> content(surface.bytes / sizeof(T));
    std::memcpy(content.data(), device->memory().at(surface.base), surface.bytes);
    return content;
  }

  /// The error's message, or nothing.
  std::string run(const isa::Kernel& kernel) const {
    offer_fuzz_seed("machine_code",
                    {reinterpret_cast<const char*>(kernel.words.data()), 4 * kernel.words.size()});
    const auto executable = device->load(kernel);
    if (!executable) return executable.error().message;
    const Result<> ran = device->run(**executable, launch, observers);
    return ran ? "" : ran.error().message;
  }

  std::unique_ptr<Device> device;
  std::vector<Observer*> observers;
  Launch launch{.group_size = {64, 1, 1}};
};

} // namespace taiga::device::testing
