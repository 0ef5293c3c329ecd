#pragma once

#include "device/executable.h"

#include <string>

namespace taiga::device {

/// The device's way to the JIT, which lives in a library that is loaded when first needed.
class JitClient {
public:
  JitClient(HostVectors host, std::string dump_directory)
      : host_(host), dump_directory_(std::move(dump_directory)) {}

  /// Sets the variant's `native` before returning.
  MaybeError compile(Variant& variant) const;

  /// Counts work, and has the variant compiled in the background once that is likely to pay.
  /// If that fails the interpreter simply carries on.
  void note_interpreted(const std::shared_ptr<Variant>& variant, std::uint64_t steps) const;

private:
  HostVectors host_;
  std::string dump_directory_;
};

} // namespace taiga::device
