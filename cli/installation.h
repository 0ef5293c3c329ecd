#pragma once

#include "support/files.h"

namespace taiga::cli {

inline constexpr std::string_view default_vendors_folder = "/etc/OpenCL/vendors";

inline std::string library_path() { return installed_path("lib/libtaiga.so"); }
inline std::string carried_loader_folder() { return installed_path("lib/taiga/loader"); }

} // namespace taiga::cli
