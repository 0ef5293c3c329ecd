#include "fuzz/debuggee.h"
#include "tools/debugger/debugger.h"

/// A script of commands, with their expressions, locations and formats. None fails the launch.
void taiga::fuzz::try_input(std::string_view input) {
  static Debuggee debuggee;
  Settings settings;
  settings.debug_commands = file_with(input);
  debuggee.run_under(*required(debugger::make_debugger(settings)));
}
