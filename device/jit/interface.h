#pragma once

#include "device/wave.h"

// What lib/libtaiga-jit.so exports. It is built with the device, so this needs no stable ABI.
namespace taiga::device::jit {

struct Request {
  const Plan& plan;
  HostVectors host;
  std::string dump_path; ///< If set, the LLVM IR and the object code go to files named after it.
};

struct Compiled {
  WaveFunction function;
  std::shared_ptr<void> code; ///< Keeps the function mapped.
  unsigned slice_lanes = 0;
};

/// One call at a time.
using Compile = void(const Request& request, std::optional<Result<Compiled>>& result);
inline constexpr const char* library = "lib/libtaiga-jit.so";
inline constexpr const char* entry_point = "taiga_jit_compile";

} // namespace taiga::device::jit
