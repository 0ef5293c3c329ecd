// The part of the Debug Adapter Protocol that needs a launch. cli/debug/adapter.cpp has the rest.
#include "support/files.h"
#include "support/json.h"
#include "tools/debugger/console.h"
#include "tools/debugger/frontends.h"

#include <filesystem>
#include <fmt/format.h>

namespace taiga::debugger {
namespace {

using Json = CheckedJson<std::map>;
using Kind = Motion::Kind;
using Reason = Stop::Reason;

/// A frame's id holds its work-item and its level.
constexpr unsigned levels_in_id = 256;

class Editor final : public Frontend {
public:
  Editor(Session& session, Channel channel)
      : session_(session), inferior_(session.inferior), console_(session),
        channel_(std::move(channel)) {
    // The adapter first sends what the user has set so far.
    while (const auto message = receive(Channel::Wait::yes)) {
      if (message->at("command") != "configurationDone") {
        take_breakpoints(*message);
        continue;
      }
      stops_on_entry_ = message->at("arguments").value("stopOnEntry", false);
      break;
    }
  }

  bool stops_at_start() const override { return stops_on_entry_; }

  void begin_launch() override {
    has_launch_ = true;
    place_breakpoints();
  }

  bool wants_to_interrupt() override {
    bool wants = false;
    while (const auto message = receive(Channel::Wait::no)) {
      wants |= message->at("command") == "pause";
      if (take_breakpoints(*message)) place_breakpoints();
    }
    return wants;
  }

  Motion on_stop(const Stop& stop) override {
    values_.clear();
    console_.report(stop);
    const std::string report = console_.take_output();
    const bool needs_telling = !stop.note.empty() || stop.reason == Reason::watchpoint ||
                               stop.reason == Reason::returned ||
                               stop.reason == Reason::start_of_history;
    if (needs_telling) send_event("output", {{"category", "console"}, {"output", report}});
    Json body{{"reason", reason_of(stop)},
              {"threadId", thread_of(session_.item)},
              {"allThreadsStopped", true}};
    if (stop.reason == Reason::finding) body["text"] = stop.subject;
    if (stop.breakpoint != 0) body["hitBreakpointIds"] = {stop.breakpoint};
    send_event("stopped", body);

    for (motion_.reset(); !motion_;) {
      const auto message = receive(Channel::Wait::yes);
      if (!message) return {Kind::detach};
      if (take_breakpoints(*message))
        place_breakpoints();
      else if (message->at("command") != "pause")
        answer(*message);
    }
    return *motion_;
  }

private:
  /// What a variablesReference stands for.
  struct Children {
    Lane lane;
    std::vector<std::pair<std::string, Value>> named;
    std::optional<Value> elements_of;
  };

  static std::string_view reason_of(const Stop& stop) {
    switch (stop.reason) {
    case Reason::launch_start:
    case Reason::start_of_history: return "entry";
    case Reason::breakpoint: return "breakpoint";
    case Reason::watchpoint: return "data breakpoint";
    case Reason::interrupt: return "pause";
    case Reason::finding: return "exception";
    default: return "step";
    }
  }

  std::optional<Json> receive(Channel::Wait wait) {
    const auto text = channel_.receive(wait);
    return text ? std::optional(Json::parse(*text)) : std::nullopt;
  }
  void send(const Json& message) { channel_.send(to_text(message)); }
  void send_event(std::string_view name, const Json& body) {
    send({{"type", "event"}, {"event", name}, {"body", body}});
  }

  void answer(const Json& request) {
    const std::string command = request.at("command");
    Json response{
        {"type", "response"}, {"request_seq", request.value("seq", Json(0))}, {"command", command}};
    try {
      response["body"] = handle(command, request.value("arguments", Json::object()));
    } catch (const Error& error) {
      response["message"] = error.message;
    } catch (const Unavailable& missing) {
      response["message"] = missing.reason;
    } catch (const Json::exception& error) {
      response["message"] = fmt::format("the request is malformed: {}", error.what());
    }
    response["success"] = !response.contains("message");
    // First, so that the adapter knows by the response that no further request can be answered.
    if (motion_)
      send_event("continued",
                 {{"threadId", thread_of(session_.item)}, {"allThreadsContinued", true}});
    send(response);
  }

  Json handle(const std::string& command, const Json& arguments) {
    if (command == "threads") return threads();
    if (command == "stackTrace") return stack_trace(item_of_thread(arguments.at("threadId")));
    if (command == "scopes") return scopes(arguments.at("frameId"));
    if (command == "variables") return variables(arguments);
    if (command == "evaluate") return evaluate(arguments);
    if (command == "source") return source(arguments.at("sourceReference"));
    if (command == "dataBreakpointInfo") return data_breakpoint_info(arguments);
    if (command == "setDataBreakpoints") return set_data_breakpoints(arguments);

    const std::map<std::string, Motion> motions = {
        {"continue", {Kind::resume}}, {"reverseContinue", {Kind::resume, true}},
        {"next", {Kind::next}},       {"stepBack", {Kind::next, true}},
        {"stepIn", {Kind::step}},     {"stepOut", {Kind::finish}}};
    const auto found = motions.find(command);
    if (found == motions.end()) refuse("Taiga does not support the request '{}'", command);
    if (arguments.contains("threadId")) session_.item = item_of_thread(arguments["threadId"]);
    session_.frame = 0;
    motion_ = found->second;
    if (motion_->kind != Kind::resume && arguments.value("granularity", "") == "instruction")
      motion_->kind = Kind::instruction;
    return {{"allThreadsContinued", true}};
  }

  // Each wavefront of the group is a thread, and shows one of its lanes.

  unsigned thread_of(unsigned item) const { return item / inferior_.width() + 1; }

  unsigned item_of_thread(unsigned thread) const {
    if (thread == thread_of(session_.item)) return session_.item;
    if (thread - 1 >= inferior_.wavefronts.size()) refuse("there is no thread {}", thread);
    const device::Wavefront* view = inferior_.wavefronts[thread - 1].view;
    return (thread - 1) * inferior_.width() +
           (view != nullptr ? std::countr_zero(view->active()) % 64 : 0);
  }

  Json threads() const {
    Json all = Json::array();
    for (const WavefrontRecord& wavefront : inferior_.wavefronts) {
      const unsigned thread = wavefront.index + 1;
      if (wavefront.view == nullptr && thread != thread_of(session_.item)) continue;
      all.push_back({{"id", thread},
                     {"name", session_.describe_item(inferior_.lane_of(item_of_thread(thread)))}});
    }
    return {{"threads", all}};
  }

  /// A file that the editor can open if there is one with this text, and else a reference.
  Json source_of(std::uint32_t file) {
    const Symbols& symbols = inferior_.symbols();
    const std::string& text = symbols.text_of(file);
    std::vector<std::string> paths;
    for (const auto& entry : session_.breakpoints.all)
      paths.push_back(entry.second.location.file);
    paths.push_back(absolute_path(symbols.info().files[file]));
    for (const std::filesystem::path path : paths)
      if (const auto contents = read_file(path); contents && is_text_of(*contents, text))
        return {{"name", path.filename()}, {"path", path.lexically_normal()}};
    auto known = std::ranges::find(texts_, text);
    if (known == texts_.end()) known = texts_.insert(known, text);
    return {{"name", symbols.info().files[file]}, {"sourceReference", known - texts_.begin() + 1}};
  }

  Json source(std::size_t reference) const {
    if (reference - 1 >= texts_.size()) refuse("there is no source {}", reference);
    return {{"content", texts_[reference - 1]}};
  }

  Json stack_trace(unsigned item) {
    const DebugInfo& info = inferior_.symbols().info();
    Json frames = Json::array();
    for (const std::uint32_t point : inferior_.frames(inferior_.lane_of(item)))
      frames.push_back({{"id", item * levels_in_id + frames.size() + 1},
                        {"name", info.functions[inferior_.symbols().function_of(point)].name},
                        {"source", source_of(info.points[point].file)},
                        {"line", info.points[point].line},
                        {"column", 1}});
    if (frames.empty())
      frames.push_back({{"id", item * levels_in_id + 1},
                        {"name", inferior_.launch().kernel.name},
                        {"line", 0},
                        {"column", 0}});
    return {{"stackFrames", frames}, {"totalFrames", frames.size()}};
  }

  Context context_of_frame(unsigned id) {
    const unsigned item = (id - 1) / levels_in_id, level = (id - 1) % levels_in_id;
    if (item >= inferior_.launch().launch.items_per_group()) refuse("there is no frame {}", id);
    const Lane lane = inferior_.lane_of(item);
    const std::vector<std::uint32_t> frames = inferior_.frames(lane);
    return session_.context(level < frames.size() ? frames[level] : none, lane);
  }

  std::size_t refer_to(Children children) {
    values_.push_back(std::move(children));
    return values_.size();
  }

  Json scopes(unsigned frame) {
    const Context context = context_of_frame(frame);
    const auto scope = [&](std::string_view name, std::string_view hint, Children children) {
      return Json{{"name", name},
                  {"presentationHint", hint},
                  {"variablesReference", refer_to(std::move(children))},
                  {"expensive", false}};
    };
    const auto declared = [&](bool parameters) {
      Children children{context.lane};
      for (const DebugInfo::Variable* variable : session_.variables(context.point, parameters))
        children.named.emplace_back(variable->name, value_of(*variable, context));
      return children;
    };
    Children registers{context.lane};
    std::vector<std::string> names{"$exec", "$pc"};
    for (unsigned gpr = 0; gpr < inferior_.launch().kernel.registers; ++gpr)
      names.push_back(fmt::format("$r{}", gpr));
    for (const std::string& name : names)
      registers.named.emplace_back(name, parse_expression(name, context));
    return {{"scopes",
             {scope("Locals", "locals", declared(false)),
              scope("Arguments", "arguments", declared(true)),
              scope("Registers", "registers", registers)}}};
  }

  /// The members that a variable and the result of `evaluate` share; the text is under `key`.
  Json describe(const Value& value, Lane lane, const char* key) {
    const Type& type = *value.type;
    Json result{{key, format_value(value, lane, session_.operators(), Detail::whole)},
                {"type", type.name},
                {"variablesReference", 0}};
    Children children{lane};
    if (type.kind == Type::Kind::array || type.is_vector()) {
      children.elements_of = value;
      result["indexedVariables"] = type.count;
    }
    if (type.is_pointer() && type.element->kind != Type::Kind::opaque)
      children.named.emplace_back("*", session_.operators().dereference(value));
    if (type.kind == Type::Kind::record)
      for (const Type::Member& field : type.members)
        children.named.emplace_back(field.name, Operators::part(value, field.value, *field.type));
    if (children.elements_of || !children.named.empty())
      result["variablesReference"] = refer_to(std::move(children));
    return result;
  }

  Children children_at(std::size_t reference, std::uint32_t start, std::uint32_t count) {
    if (reference - 1 >= values_.size()) refuse("the launch has moved since that was shown");
    Children children = values_[reference - 1];
    const std::uint32_t elements = children.elements_of ? children.elements_of->type->count : 0;
    for (std::uint32_t i = start; i < elements && (count == 0 || i - start < count); ++i) {
      const Value position{&session_.types["int"], {}, {constant(i)}};
      children.named.emplace_back(fmt::format("[{}]", i),
                                  session_.operators().index(*children.elements_of, position));
    }
    return children;
  }

  Json variables(const Json& arguments) {
    const Children children =
        children_at(arguments.at("variablesReference"), arguments.value("start", 0U),
                    arguments.value("count", 0U));
    Json all = Json::array();
    for (const auto& [name, value] : children.named) {
      all.push_back(describe(value, children.lane, "value"));
      all.back()["name"] = name;
    }
    return {{"variables", all}};
  }

  /// The debug console also takes the terminal's commands, by their whole names.
  Json evaluate(const Json& arguments) {
    const std::string text = arguments.at("expression");
    const Context context =
        arguments.contains("frameId") ? context_of_frame(arguments["frameId"]) : session_.context();
    try {
      return describe(parse_expression(text, context), context.lane, "result");
    } catch (const Error&) {
      if (arguments.value("context", "") != "repl" || !Console::names_command(text)) throw;
    }
    const unsigned item = session_.item;
    motion_ = console_.execute(text);
    if (session_.item != item) send_event("invalidated", Json::object());
    return {{"result", console_.take_output()}, {"variablesReference", 0}};
  }

  // Breakpoints. The adapter has numbered those on code, and has answered for them.

  bool take_breakpoints(const Json& request) {
    const bool is_of_lines = request.at("command") == "setBreakpoints";
    if (!is_of_lines && request.at("command") != "setFunctionBreakpoints") return false;
    const Json& arguments = request.at("arguments");
    LocationSpec spec;
    std::string owner = "functions";
    if (is_of_lines) {
      const Json& source = arguments.at("source");
      const std::size_t reference = source.value("sourceReference", 0U);
      owner = spec.file = source.value("path", fmt::format("<source {}>", reference));
      if (const auto text = read_file(spec.file)) spec.file_text = *text;
      if (reference - 1 < texts_.size()) spec.file_text = texts_[reference - 1];
    }
    forget(owner);
    for (const Json& wanted : arguments.at("breakpoints")) {
      spec.line = wanted.value("line", 0U);
      spec.function = wanted.value("name", "");
      const Breakpoint breakpoint{.location = spec, .condition = wanted.value("condition", "")};
      owned_[owner].push_back(session_.breakpoints.add(breakpoint, wanted.at("id")));
    }
    return true;
  }

  void forget(const std::string& owner) {
    for (const unsigned number : std::exchange(owned_[owner], {}))
      session_.breakpoints.all.erase(number);
  }

  /// Tells the editor of those that lie on a later line than it asked for.
  void place_breakpoints() {
    if (!has_launch_) return;
    const Symbols& symbols = inferior_.symbols();
    session_.breakpoints.resolve(symbols);
    for (auto& [number, breakpoint] : session_.breakpoints.all) {
      if (breakpoint.kind != Breakpoint::Kind::code || breakpoint.location.line == 0) continue;
      const std::vector<std::uint32_t> points = find_points(breakpoint.location, symbols);
      if (points.empty()) continue;
      const std::uint32_t line = symbols.info().points[points[0]].line;
      if (std::exchange(breakpoint.location.line, line) != line)
        send_event("breakpoint",
                   {{"reason", "changed"},
                    {"breakpoint", {{"id", number}, {"verified", true}, {"line", line}}}});
    }
  }

  Json data_breakpoint_info(const Json& arguments) {
    const std::string name = arguments.at("name");
    Children children{session_.lane()};
    if (arguments.contains("variablesReference"))
      children = children_at(arguments["variablesReference"], 0, 0);
    else
      children.named.emplace_back(name, parse_expression(name, session_.context()));
    const auto child =
        std::ranges::find(children.named, name, [](const auto& each) { return each.first; });
    if (child == children.named.end()) refuse("there is no '{}' here", name);
    try {
      offered_.emplace_back(name, session_.watch(child->second, children.lane));
    } catch (const Error& error) {
      return {{"dataId", nullptr}, {"description", error.message}};
    }
    return {{"dataId", std::to_string(offered_.size())},
            {"description", name},
            {"accessTypes", {"write", "read", "readWrite"}}};
  }

  Json set_data_breakpoints(const Json& arguments) {
    forget("data");
    Json answers = Json::array();
    for (const Json& wanted : arguments.at("breakpoints")) {
      const std::size_t id =
          std::strtoul(wanted.at("dataId").get<std::string>().c_str(), nullptr, 10);
      answers.push_back({{"verified", id - 1 < offered_.size()}});
      if (id - 1 >= offered_.size()) continue;
      const std::string access = wanted.value("accessType", "write");
      const auto kind = access == "write"  ? Breakpoint::Kind::write
                        : access == "read" ? Breakpoint::Kind::read
                                           : Breakpoint::Kind::access;
      const auto& [name, watched] = offered_[id - 1];
      owned_["data"].push_back(
          session_.breakpoints.add({.kind = kind,
                                    .text = name,
                                    .watched = watched,
                                    .condition = wanted.value("condition", "")}));
    }
    return {{"breakpoints", answers}};
  }

  Session& session_;
  const Inferior& inferior_;
  Console console_;
  Channel channel_;
  bool stops_on_entry_ = false, has_launch_ = false;
  std::optional<Motion> motion_;
  std::vector<Children> values_;   ///< Until the launch moves.
  std::vector<std::string> texts_; ///< Of sources that are not files.
  /// The numbers of the breakpoints that one request replaces: those of a file, or of a kind.
  std::map<std::string, std::vector<unsigned>> owned_;
  std::vector<std::pair<std::string, Watched>> offered_;
};

} // namespace

std::unique_ptr<Frontend> make_editor(Session& session, Channel channel) {
  return std::make_unique<Editor>(session, std::move(channel));
}

} // namespace taiga::debugger
