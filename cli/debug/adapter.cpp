// `taiga dap`: the part of the Debug Adapter Protocol that needs no launch. Requests about a
// stopped kernel go on to tools/debugger/editor.cpp, inside the application.
#include "cli/commands.h"
#include "cli/debug/debuggee.h"
#include "cli/debug/requests.h"
#include "tools/debugger/protocol.h"

#include <csignal>
#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

namespace taiga::cli {
namespace {

namespace protocol = debugger::protocol;
using namespace dap;

/// Empty at the end of the file.
std::string read_some(int descriptor) {
  std::string bytes(65536, '\0');
  bytes.resize(
      std::max<ssize_t>(0, TEMP_FAILURE_RETRY(read(descriptor, bytes.data(), bytes.size()))));
  return bytes;
}

class Adapter {
public:
  Result<> serve() {
    while (!has_disconnected_) {
      const auto of_debuggee = [&](int (Debuggee::*descriptor)() const) {
        return debuggee_ ? (*debuggee_.*descriptor)() : -1;
      };
      pollfd watched[] = {{STDIN_FILENO, POLLIN},
                          {outputs_[0].descriptor, POLLIN},
                          {outputs_[1].descriptor, POLLIN},
                          {of_debuggee(&Debuggee::listener), POLLIN},
                          {debugger_ ? debugger_->descriptor() : -1, POLLIN},
                          {of_debuggee(&Debuggee::exit_descriptor), POLLIN}};
      poll(watched, std::size(watched), -1);
      for (Output& output : outputs_)
        pass_on(output);
      if (watched[3].revents != 0) greet();
      if (watched[4].revents != 0) hear_debugger();
      if (watched[5].revents != 0) report_exit();
      if (watched[0].revents != 0) TAIGA_TRY(hear_editor());
    }
    return {};
  }

private:
  struct Output {
    const char* category;
    int descriptor = -1;
  };

  void send(Json message) {
    message["seq"] = ++sequence_;
    const std::string text = to_text(message);
    fmt::print("Content-Length: {}\r\n\r\n{}", text.size(), text);
    std::fflush(stdout);
  }
  void send_event(std::string_view name, const Json& body = Json::object()) {
    send({{"type", "event"}, {"event", name}, {"body", body}});
  }
  void respond(const Json& request, const Result<Json>& body) {
    Json response{{"type", "response"},
                  {"request_seq", request.value("seq", Json(0))},
                  {"command", request.value("command", Json(""))},
                  {"success", bool(body)}};
    response[body ? "body" : "message"] = body ? *body : Json(body.error().message);
    send(response);
  }

  Result<> hear_editor() {
    const std::string bytes = read_some(STDIN_FILENO);
    has_disconnected_ = bytes.empty();
    reader_.append(bytes);
    for (;;) {
      const auto next = reader_.next();
      if (!next) return next.error();
      if (!*next) return {};
      const Json& request = **next;
      try {
        handle(request);
      } catch (const Json::exception& error) {
        respond(request, Error{fmt::format("the request is malformed: {}", error.what())});
      }
    }
  }

  void handle(const Json& request) {
    const std::string command = request.at("command");
    const Json arguments = request.value("arguments", Json::object());
    const Json nothing = Json::object();
    if (command == "initialize") {
      respond(request, capabilities());
      send_event("initialized");
    } else if (command == "launch") {
      const auto words = command_for(arguments);
      if (!words) return respond(request, words.error());
      launch_ = arguments;
      respond(request, start_when_ready());
    } else if (command == "configurationDone") {
      is_configured_ = true;
      respond(request, start_when_ready());
    } else if (command == "setBreakpoints" || command == "setFunctionBreakpoints") {
      respond(request, set_breakpoints(command, arguments));
    } else if (command == "setExceptionBreakpoints") {
      respond(request, nothing);
    } else if (command == "pause") {
      is_pausing_ = true;
      if (debugger_) debugger_->send(to_text(request));
      respond(request, nothing);
    } else if (command == "terminate" || command == "disconnect") {
      if (debuggee_) debuggee_->kill();
      has_disconnected_ = command == "disconnect";
      respond(request, nothing);
    } else if (is_stopped_) {
      debugger_->send(to_text(request));
      hear_answer();
    } else if (command == "threads") {
      respond(request, Json{{"threads", {{{"id", 1}, {"name", "the card"}}}}});
    } else {
      respond(request, Error{"no kernel is stopped"});
    }
  }

  static Json capabilities() {
    Json all = Json::object();
    for (const char* name : {"ConfigurationDoneRequest", "ConditionalBreakpoints",
                             "FunctionBreakpoints", "DataBreakpoints", "EvaluateForHovers",
                             "StepBack", "SteppingGranularity", "TerminateRequest"})
      all[fmt::format("supports{}", name)] = true;
    return all;
  }

  Json set_breakpoints(const std::string& command, const Json& arguments) {
    const auto [for_debugger, answer] = read_breakpoints(command, arguments, last_breakpoint_id_);
    breakpoints_[to_text(for_debugger["arguments"]["source"])] = for_debugger;
    if (debugger_) debugger_->send(to_text(for_debugger));
    return answer;
  }

  Result<Json> start_when_ready() {
    if (!is_configured_ || launch_.is_null() || has_started_) return Json::object();
    std::vector<std::string> words = *command_for(launch_);
    const std::string folder = launch_.value("cwd", ".");
    const auto variables = launch_.value("env", std::map<std::string, std::string>{});
    stops_on_entry_ = launch_.value("stopOnEntry", false);
    int out[2], error[2];
    if (pipe2(out, O_CLOEXEC) != 0 || pipe2(error, O_CLOEXEC) != 0)
      return Error{"cannot make a pipe"};
    auto started = Debuggee::start([&] {
      // Standard input and output belong to the protocol.
      dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
      dup2(out[1], STDOUT_FILENO);
      dup2(error[1], STDERR_FILENO);
      for (const auto& [name, value] : variables)
        setenv(name.c_str(), value.c_str(), 1);
      std::vector<char*> pointers;
      for (std::string& word : words)
        pointers.push_back(word.data());
      pointers.push_back(nullptr);
      if (chdir(folder.c_str()) == 0) execv("/proc/self/exe", pointers.data());
      std::perror(("taiga: cannot start in " + folder).c_str());
      return 127;
    });
    for (const auto& [output, ends] :
         {std::pair{&outputs_[0], out}, std::pair{&outputs_[1], error}}) {
      close(ends[1]);
      fcntl(ends[0], F_SETFL, O_NONBLOCK);
      output->descriptor = ends[0];
    }
    if (!started) return started.error();
    debuggee_ = std::move(*started);
    has_started_ = true;
    return Json::object();
  }

  void pass_on(Output& output) {
    if (output.descriptor < 0) return;
    errno = 0;
    const std::string text = read_some(output.descriptor);
    if (!text.empty())
      send_event("output", {{"category", output.category}, {"output", text}});
    else if (errno != EAGAIN)
      close(std::exchange(output.descriptor, -1));
  }

  /// One process of the application is debugged at a time.
  void greet() {
    auto channel = Channel::accept(debuggee_->listener());
    if (!channel) return;
    channel->send(debugger_ ? protocol::detach : protocol::editor);
    if (debugger_) return;
    for (const auto& entry : breakpoints_)
      channel->send(to_text(entry.second));
    const Json arguments{{"stopOnEntry", stops_on_entry_ || is_pausing_}};
    channel->send(to_text({{"command", "configurationDone"}, {"arguments", arguments}}));
    debugger_ = std::move(*channel);
  }

  /// Gives whether it was a response.
  bool relay(const std::string& text) {
    const Json message = Json::parse(text);
    const std::string event = message.value("event", "");
    if (event == "stopped" || event == "continued") is_stopped_ = event == "stopped";
    if (event == "stopped") is_pausing_ = false;
    send(message);
    return event.empty();
  }

  /// Waiting for it keeps a later request from reaching a launch that has moved on.
  void hear_answer() {
    while (const auto text = debugger_->receive(Channel::Wait::yes))
      if (relay(*text)) break;
    hear_debugger();
  }

  void hear_debugger() {
    while (const auto text = debugger_->receive(Channel::Wait::no))
      relay(*text);
    if (!debugger_->is_closed()) return;
    debugger_.reset();
    is_stopped_ = false;
  }

  void report_exit() {
    for (Output& output : outputs_)
      pass_on(output);
    send_event("exited", {{"exitCode", debuggee_->wait()}});
    send_event("terminated");
    debuggee_.reset();
  }

  RequestReader reader_;
  std::uint64_t sequence_ = 0;
  Json launch_;
  std::map<std::string, Json> breakpoints_; ///< The last request for each source.
  unsigned last_breakpoint_id_ = first_breakpoint_id;
  bool is_configured_ = false, has_started_ = false, has_disconnected_ = false;
  bool stops_on_entry_ = false, is_pausing_ = false, is_stopped_ = false;

  std::unique_ptr<Debuggee> debuggee_;
  Output outputs_[2] = {{"stdout"}, {"stderr"}};
  std::optional<Channel> debugger_;
};

} // namespace

Result<> serve_debug_adapter() { return Adapter().serve(); }

} // namespace taiga::cli
