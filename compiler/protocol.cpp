#include "compiler/protocol.h"

#include <type_traits>

namespace taiga::compiler {
namespace {

template <class T, class Plain>
concept Is = std::is_same_v<std::remove_const_t<T>, Plain>;

// Each message lists its fields once, for both directions.
void fields(auto& visit, Is<isa::SourceFile> auto& file) { visit(file.name, file.text); }

void fields(auto& visit, Is<Job> auto& job) {
  auto& [request, chip, settings] = job;
  visit(request.step, request.language, request.source, request.headers, request.inputs,
        request.options);
  visit(chip.name, chip.wavefront_size, chip.max_group_size, chip.lds_bytes, chip.has_fp64);
  visit(settings.cl_version, settings.dump_kernels, settings.max_compile_seconds,
        settings.max_compile_mib, settings.print_after, settings.check);
}

void fields(auto& visit, Is<Reply> auto& reply) {
  auto& [response, dependencies, dumps] = reply;
  visit(response.status, response.log, response.program, dependencies.files,
        dependencies.absent_paths, dependencies.uses_clock, dumps);
}

struct Encoder {
  std::string bytes;

  void operator()(const auto&... values) { (put(values), ...); }

  template <class T> void put(const T& value) {
    if constexpr (std::is_scalar_v<T>)
      bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    else
      fields(*this, value);
  }
  template <class T> void put(const std::vector<T>& values) {
    put(values.size());
    for (const T& value : values)
      put(value);
  }
  void put(const std::string& text) {
    put(text.size());
    bytes += text;
  }
  void put(const isa::Program& program) {
    put(program == isa::Program{} ? std::string() : isa::save_program(program));
  }
};

struct Decoder {
  std::string_view rest;
  bool failed = false;

  void operator()(auto&... values) { (get(values), ...); }

  std::string_view take(std::size_t count) {
    failed |= count > rest.size();
    if (failed) return {};
    const std::string_view taken = rest.substr(0, count);
    rest.remove_prefix(count);
    return taken;
  }
  std::size_t get_size() {
    std::size_t size = 0;
    get(size);
    failed |= size > rest.size();
    return failed ? 0 : size;
  }
  template <class T> void get(T& value) {
    if constexpr (std::is_scalar_v<T>)
      take(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    else
      fields(*this, value);
  }
  template <class T> void get(std::vector<T>& values) {
    values.resize(get_size());
    for (T& value : values)
      get(value);
  }
  void get(std::string& text) { text = take(get_size()); }
  void get(isa::Program& program) {
    const std::string_view bytes = take(get_size());
    if (bytes.empty()) return;
    auto loaded = isa::load_program(bytes);
    failed |= !loaded;
    if (loaded) program = std::move(*loaded);
  }
};

std::string encode_message(const auto& message) {
  Encoder encoder;
  encoder(message);
  return std::move(encoder.bytes);
}

template <class Message> std::optional<Message> decode_message(std::string_view bytes) {
  Decoder decoder{bytes};
  Message message;
  decoder(message);
  if (decoder.failed || !decoder.rest.empty()) return std::nullopt;
  return message;
}

} // namespace

std::string encode(const Job& job) { return encode_message(job); }
std::string encode(const Reply& reply) { return encode_message(reply); }
std::optional<Job> decode_job(std::string_view bytes) { return decode_message<Job>(bytes); }
std::optional<Reply> decode_reply(std::string_view bytes) { return decode_message<Reply>(bytes); }

} // namespace taiga::compiler
