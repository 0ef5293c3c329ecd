#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// What the built-in library, the tool that splits it and the passes agree on.
namespace taiga::frontend {

/// Clang's nvptx target gives 32-bit pointers and doubles, and no intrinsics of its own.
inline constexpr const char* triple = "nvptx-unknown-unknown";
/// That target's layout, except that only 32-bit integers are native.
inline constexpr const char* data_layout = "e-p:32:32-i64:64-i128:128-v16:16-v32:32-n32";

enum AddressSpace : std::uint8_t {
  private_space = 0,
  global_space = 1,
  local_space = 3,
  constant_space = 4
};

/// Where pointers lead. The arena is the default UAV's memory, for bytes and shorts.
inline constexpr std::uint32_t default_uav = 11, arena_uav = 8, lds_id = 1;

/// A function with this prefix has no body: it stands for IL. See builtins/il.h.
inline constexpr std::string_view il_prefix = "__il_";

/// A function's name in the source: "sin" for "_Z3sinf". Each has a file in the split library.
inline std::string source_name(std::string_view symbol) {
  if (!symbol.starts_with("_Z")) return std::string(symbol);
  std::size_t at = 2, length = 0;
  for (; at < symbol.size() && symbol[at] >= '0' && symbol[at] <= '9'; ++at)
    length = length * 10 + (symbol[at] - '0');
  return std::string(symbol.substr(at, length));
}

} // namespace taiga::frontend
