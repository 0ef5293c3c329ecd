#pragma once

#include <string_view>

namespace taiga {

/// Clang 22 puts a kernel's body in a function with this prefix, for it and other kernels to call.
inline constexpr std::string_view kernel_body_prefix = "__clang_ocl_kern_imp_";

} // namespace taiga
