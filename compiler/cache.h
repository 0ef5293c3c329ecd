#pragma once

#include "compiler/protocol.h"

#include <filesystem>

namespace taiga::compiler {

/// Compiled programs on disk, a file for each key. Any number of processes may share a directory.
/// Whatever goes wrong with it counts as a miss.
class Cache {
public:
  Cache(std::filesystem::path directory, std::uint64_t max_bytes)
      : directory_(std::move(directory)), max_bytes_(max_bytes) {}

  /// The reply stored under the key, if the files that it depends on are unchanged.
  std::optional<Reply> find(std::string_view key) const;

  /// Also removes the least recently used entries that no longer fit.
  void store(std::string_view key, const Reply& reply) const;

private:
  std::filesystem::path entry_path(std::string_view key) const;

  std::filesystem::path directory_;
  std::uint64_t max_bytes_;
};

} // namespace taiga::compiler
