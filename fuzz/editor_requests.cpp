#include "cli/debug/requests.h"
#include "fuzz/debuggee.h"
#include "support/channel.h"
#include "support/text.h"
#include "tools/debugger/debugger.h"
#include "tools/debugger/protocol.h"

#include <thread>
#include <unistd.h>

namespace taiga::fuzz {
namespace {

using namespace cli::dap;

/// A line that starts with a brace gets its header, since a mutation seldom keeps the length right.
std::vector<Json> read_requests(std::string_view input) {
  RequestReader reader;
  for (const std::string_view line : split(input, '\n'))
    if (line.starts_with('{'))
      reader.append(fmt::format("Content-Length: {}\r\n\r\n{}", line.size(), line));
    else
      reader.append(fmt::format("{}\r\n", line));
  std::vector<Json> requests;
  for (auto next = reader.next(); next && *next; next = reader.next())
    requests.push_back(**next);
  return requests;
}

/// Stands in for `taiga dap`, which would start the program that a request names.
class Adapter {
public:
  explicit Adapter(Channel channel) : channel_(std::move(channel)) {
    channel_.send(debugger::protocol::editor);
    channel_.send(R"({"command": "configurationDone", "arguments": {"stopOnEntry": true}})");
  }

  void play(const std::vector<Json>& requests) {
    for (const Json& request : requests) {
      while (!is_stopped_ && !channel_.is_closed())
        hear();
      try {
        handle(request);
      } catch (const Json::exception&) { // NOLINT(bugprone-empty-catch): the adapter refuses it.
      }
    }
  }

private:
  void handle(const Json& request) {
    const std::string command = request.at("command");
    const Json arguments = request.value("arguments", Json::object());
    if (command == "launch") {
      static_cast<void>(command_for(arguments));
    } else if (command == "setBreakpoints" || command == "setFunctionBreakpoints") {
      const std::string text = to_text(read_breakpoints(command, arguments, last_id_).for_debugger);
      // The debugger reads the file, which could be any of the host's.
      if (text.find('/') == std::string::npos) channel_.send(text);
    } else {
      channel_.send(to_text(request));
      for (bool is_answered = command == "pause"; !is_answered;)
        is_answered = hear();
    }
  }

  /// Gives whether there is no more to wait for.
  bool hear() {
    const auto text = channel_.receive(Channel::Wait::yes);
    if (!text) return true;
    const Json message = Json::parse(*text, nullptr, false);
    require(message.is_object());
    const std::string event = message.value("event", "");
    if (event == "stopped" || event == "continued") is_stopped_ = event == "stopped";
    return event.empty();
  }

  Channel channel_;
  unsigned last_id_ = first_breakpoint_id;
  bool is_stopped_ = false;
};

int listen_for_debugger() {
  const char* const path = "editor.socket";
  unlink(path);
  setenv(debugger::protocol::socket_variable, path, 1);
  return required(Channel::listen(path));
}

} // namespace

/// An editor's requests, one to a line. Each is answered, and none fails the launch.
void try_input(std::string_view input) {
  static Debuggee debuggee;
  static const int listener = listen_for_debugger();
  const std::vector<Json> requests = read_requests(input);
  if (requests.empty()) return;
  std::thread adapter([&] { Adapter(required(Channel::accept(listener))).play(requests); });
  debuggee.run_under(*required(debugger::make_debugger(Settings())));
  adapter.join();
}

} // namespace taiga::fuzz
