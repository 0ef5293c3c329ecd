#pragma once

#include "support/files.h"
#include "support/hash.h"

#include <cstdlib>
#include <fmt/core.h>
#include <stdexcept>

namespace taiga {

/// Tests reach far more of a language than a fuzzer finds by chance, so fuzz/run collects their
/// inputs. It sets FUZZ_SEEDS to a folder that has a folder for each target.
inline void offer_fuzz_seed(std::string_view target, std::string_view input) {
  const char* folder = std::getenv("FUZZ_SEEDS");
  if (folder == nullptr) return;
  const Result<> written =
      write_file(fmt::format("{}/{}/{:x}", folder, target, hash_bytes(input)), input);
  if (!written) throw std::runtime_error(written.error().message);
}

} // namespace taiga
