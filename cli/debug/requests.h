#pragma once

#include "support/json.h"
#include "support/result.h"

// Reads what an editor sends in the Debug Adapter Protocol. A member that is missing, or of the
// wrong type, throws Json::exception.
namespace taiga::cli::dap {

using Json = CheckedJson<std::map>;

/// Cuts the editor's bytes into requests.
class RequestReader {
public:
  void append(std::string_view bytes) { input_ += bytes; }
  /// None until a whole one has come. After an error, the start of the next is unknown.
  Result<std::optional<Json>> next();

private:
  std::string input_;
};

/// The words after `taiga` that start the application or the kernel of a launch request.
Result<std::vector<std::string>> command_for(const Json& launch);

/// Those of the debug console count from 1.
inline constexpr unsigned first_breakpoint_id = 1000;

struct BreakpointRequest {
  Json for_debugger; ///< Numbered, and with only the members that have been checked.
  Json answer;
};

/// For setBreakpoints and setFunctionBreakpoints. No program may have been built yet, so all count
/// as verified until the debugger moves them.
BreakpointRequest read_breakpoints(const std::string& command, const Json& arguments,
                                   unsigned& last_id);

} // namespace taiga::cli::dap
