#include "runtime/capture.h"

#include "isa/chip_file.h"
#include "support/diagnostic.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/json.h"

#include <atomic>
#include <filesystem>
#include <fmt/format.h>
#include <set>
#include <unistd.h>

namespace taiga::runtime {
namespace {

namespace fs = std::filesystem;
using Json = CheckedJson<nlohmann::ordered_map>;
using Kind = CapturedArgument::Kind;

constexpr std::string_view format_name = "taiga-capture";
constexpr unsigned format_version = 1;
constexpr const char *manifest_name = "launch.json", *chip_name = "chip.json";
constexpr std::string_view kind_names[] = {"value",  "null",  "local",   "sampler",
                                           "buffer", "image", "resource"};

std::string hash_of(std::string_view bytes) { return fmt::format("{:016x}", hash_bytes(bytes)); }

/// Lists the members that an argument of its kind has, for writing and for reading.
void visit_members(auto& argument, auto member) {
  const Kind kind = argument.kind;
  if (kind == Kind::value) member("value", argument.value);
  if (kind == Kind::sampler) member("sampler", argument.sampler);
  if (kind == Kind::local) member("bytes", argument.bytes);
  if (kind >= Kind::buffer) member("block", argument.block);
  if (kind == Kind::buffer || kind == Kind::image) {
    member("offset", argument.offset);
    member("bytes", argument.bytes);
    member("flags", argument.flags);
  }
  if (kind == Kind::image) {
    member("image_type", argument.image.type);
    member("channel_order", argument.image.channel_order);
    member("channel_type", argument.image.channel_type);
    member("size", argument.image.size);
  }
  if (kind == Kind::resource) {
    member("channel_bytes", argument.shape.type.channel_bytes);
    member("channels", argument.shape.type.channels);
    member("number_format", argument.shape.type.number);
    member("signed", argument.shape.type.is_signed);
    member("float", argument.shape.type.is_float);
    member("packed_format", argument.shape.type.packed);
    member("width", argument.shape.width);
    member("height", argument.shape.height);
    member("pitch", argument.shape.pitch);
    member("tiled", argument.shape.tiled);
  }
}

/// Keeps a full disk from costing every later launch a try and a message.
std::atomic<bool> has_given_up = false;

class FolderWriter final : public CaptureWriter {
public:
  FolderWriter(const Card& card, const LoadedKernel& kernel, fs::path folder)
      : card_(card), kernel_(kernel), final_(std::move(folder)),
        folder_(fmt::format("{}.partial-{}", final_.native(), getpid())) {}

  std::uint32_t add_block(std::span<const std::byte> memory) override {
    const std::string_view bytes(reinterpret_cast<const char*>(memory.data()), memory.size());
    for (std::uint32_t i = 0; i < blocks_.size(); ++i)
      if (blocks_[i].data() == bytes.data()) return i;
    blocks_.push_back(bytes);
    return blocks_.size() - 1;
  }

  void save_inputs(const CapturedLaunch& launch) override {
    describe(launch);
    give_up_unless(write_inputs());
  }

  void save_outputs(const Result<>& outcome) override {
    if (!has_failed_) give_up_unless(write_outputs(outcome));
  }

private:
  void give_up_unless(const Result<>& done) {
    if (done) return;
    has_failed_ = true;
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
    if (!has_given_up.exchange(true))
      print_diagnostic(fmt::format("launch {} and those after it are not captured: {}",
                                   final_.filename().native(), done.error().message));
  }

  void describe(const CapturedLaunch& launch) {
    const Settings& settings = card_.settings();
    manifest_ = {{"format", format_name},
                 {"version", format_version},
                 {"state", "started"},
                 {"interface", launch.is_opencl ? "opencl" : "il"},
                 {"kernel", kernel_.kernel->name},
                 {"settings",
                  {{"cl-version", settings.cl_version},
                   {"vendor", settings.vendor},
                   {"build-options", settings.build_options},
                   {"override-build-options", settings.override_build_options}}},
                 {"has_probes", settings.needs_probes() && kernel_.program->probed.empty()},
                 {"offset", launch.offset},
                 {"global", launch.global},
                 {"local", launch.local},
                 {"arguments", Json::array()},
                 {"blocks", Json::array()},
                 {"sources", Json::array()}};
    if (const auto& domain = launch.domain)
      manifest_["domain"] = {domain->x, domain->y, domain->width, domain->height};
    for (const CapturedArgument& argument : launch.arguments) {
      Json entry{{"name", argument.name}, {"kind", kind_names[unsigned(argument.kind)]}};
      visit_members(argument, [&](const char* key, const auto& value) { entry[key] = value; });
      manifest_["arguments"].push_back(entry);
    }
  }

  /// Writes the file, and puts its name, size and hash into the entry.
  Result<> write(Json& entry, const std::string& name, std::string_view bytes) const {
    entry.update({{"file", name}, {"bytes", bytes.size()}, {"xxh3", hash_of(bytes)}});
    return write_file(folder_ / name, bytes);
  }

  Result<> write_sources() {
    const isa::Program& program = *kernel_.program;
    std::set<std::string> taken;
    for (const isa::SourceFile& source : program.sources) {
      std::string file = fs::path(source.name).filename();
      if (file.empty() || file.starts_with('<'))
        file = source.text == program.il ? "kernel.il" : "kernel.cl";
      if (taken.contains(file)) file = fmt::format("{}-{}", taken.size(), file);
      taken.insert(file);
      Json& entry = manifest_["sources"].emplace_back(Json{{"name", source.name}});
      TAIGA_TRY(write(entry, "source/" + file, source.text));
    }
    return {};
  }

  Result<> write_manifest() const {
    const fs::path draft = folder_ / "launch.json.new";
    const std::string text = manifest_.dump(1, ' ', false, Json::error_handler_t::replace);
    TAIGA_TRY(write_file(draft, text + "\n"));
    return rename(draft, folder_ / manifest_name);
  }

  static Result<> rename(const fs::path& from, const fs::path& to) {
    std::error_code error;
    fs::rename(from, to, error);
    if (!error) return {};
    return Error{fmt::format("cannot make {}: {}", to.native(), error.message()),
                 ErrorKind::system};
  }

  Result<> write_inputs() {
    TAIGA_TRY(make_folder(folder_ / "source"));
    TAIGA_TRY(write_sources());
    manifest_["program"] = manifest_["chip"] = Json::object();
    TAIGA_TRY(write(manifest_["program"], "program.bin", isa::save_program(*kernel_.program)));
    TAIGA_TRY(write(manifest_["chip"], chip_name, isa::write_chip_file(card_.chip(), false)));
    for (std::size_t i = 0; i < blocks_.size(); ++i) {
      Json& block = manifest_["blocks"].emplace_back(Json{{"before", Json::object()}});
      TAIGA_TRY(write(block["before"], fmt::format("{}.before", i), blocks_[i]));
    }
    TAIGA_TRY(write_manifest());

    // An earlier capture makes way. Any other folder of that name stays, and the rename fails.
    std::error_code ignored;
    if (fs::exists(final_ / manifest_name, ignored)) fs::remove_all(final_, ignored);
    TAIGA_TRY(rename(folder_, final_));
    folder_ = final_;
    return {};
  }

  Result<> write_outputs(const Result<>& outcome) {
    manifest_["state"] = outcome ? "ended" : "failed";
    if (!outcome) manifest_["error"] = outcome.error().message;
    for (std::size_t i = 0; outcome && i < blocks_.size(); ++i) {
      Json& block = manifest_["blocks"][i];
      const Json before = block["before"];
      block["after"] = before;
      if (before["xxh3"] != hash_of(blocks_[i]))
        TAIGA_TRY(write(block["after"], fmt::format("{}.after", i), blocks_[i]));
    }
    return write_manifest();
  }

  const Card& card_;
  const LoadedKernel kernel_;
  const fs::path final_;
  fs::path folder_;
  std::vector<std::string_view> blocks_;
  Json manifest_;
  bool has_failed_ = false;
};

/// The JSON library throws where a member is missing or of the wrong type.
class FolderReader {
public:
  FolderReader(fs::path folder, const Json& manifest)
      : folder_(std::move(folder)), manifest_(manifest) {}

  Result<Capture> read() {
    if (manifest_.at("format").get<std::string>() != format_name)
      return Error{fmt::format("{} is not that of a capture", manifest_name)};
    if (const unsigned version = manifest_.at("version"); version > format_version)
      return Error{fmt::format("it has format version {}, and this Taiga reads up to {}", version,
                               format_version)};
    TAIGA_TRY(read_program());
    TAIGA_TRY(read_blocks());
    TAIGA_TRY(read_launch());
    return std::move(capture_);
  }

private:
  Result<std::string> read_as_it_is(const Json& entry) const {
    const fs::path name = fs::path(entry.at("file").get<std::string>()).lexically_normal();
    if (name.empty() || name.is_absolute() || *name.begin() == "..")
      return Error{fmt::format("{} lies outside the folder", name.native())};
    return read_file(folder_ / name);
  }

  Result<> read_unchanged(const Json& entry, std::string& into) const {
    auto bytes = read_as_it_is(entry);
    if (!bytes) return bytes.error();
    const std::string name = entry.at("file");
    if (const std::size_t size = entry.at("bytes"); bytes->size() != size)
      return Error{fmt::format("{} has {} bytes, and should have {}", name, bytes->size(), size)};
    if (entry.at("xxh3") != hash_of(*bytes))
      return Error{fmt::format("{} is damaged: its checksum does not match", name)};
    into = std::move(*bytes);
    return {};
  }

  Result<> read_program() {
    std::string bytes;
    TAIGA_TRY(read_unchanged(manifest_.at("chip"), bytes));
    capture_.chip_file = folder_ / manifest_.at("chip").at("file").get<std::string>();
    TAIGA_TRY(read_unchanged(manifest_.at("program"), bytes));
    auto program = isa::load_program(bytes);
    if (!program) return program.error();
    capture_.program = std::move(*program);
    manifest_.at("kernel").get_to(capture_.kernel);
    manifest_.at("settings").get_to(capture_.settings);
    manifest_.at("has_probes").get_to(capture_.has_probes);

    for (const Json& entry : manifest_.at("sources")) {
      auto text = read_as_it_is(entry);
      if (!text) return text.error();
      capture_.is_edited |= entry.at("xxh3") != hash_of(*text);
      std::string name = entry.at("name");
      if (name.starts_with('<')) name = folder_ / entry.at("file").get<std::string>();
      capture_.sources.push_back({name, std::move(*text)});
    }
    return {};
  }

  Result<> read_blocks() {
    const std::string state = manifest_.at("state");
    if (state == "failed")
      capture_.mishap = "failed: " + manifest_.at("error").get<std::string>();
    else if (state != "ended")
      capture_.mishap = "had not ended when the application did";
    for (const Json& entry : manifest_.at("blocks")) {
      Capture::Block& block = capture_.blocks.emplace_back();
      TAIGA_TRY(read_unchanged(entry.at("before"), block.before));
      if (!capture_.mishap.empty()) continue;
      TAIGA_TRY(read_unchanged(entry.at("after"), block.after));
      if (block.after.size() != block.before.size()) return Error{"a block changes its size"};
    }
    return {};
  }

  Result<> read_launch() {
    capture_.is_opencl = manifest_.at("interface") == "opencl";
    manifest_.at("offset").get_to(capture_.offset);
    manifest_.at("global").get_to(capture_.global);
    manifest_.at("local").get_to(capture_.local);
    if (manifest_.contains("domain")) {
      const std::array<std::uint32_t, 4> box = manifest_["domain"];
      capture_.domain = {box[0], box[1], box[2], box[3]};
    }
    for (const Json& entry : manifest_.at("arguments")) {
      CapturedArgument& argument = capture_.arguments.emplace_back();
      entry.at("name").get_to(argument.name);
      const auto* kind = std::ranges::find(kind_names, entry.at("kind").get<std::string>());
      argument.kind = Kind(kind - kind_names);
      visit_members(argument, [&](const char* key, auto& value) { entry.at(key).get_to(value); });
      if (kind == std::end(kind_names) || !has_its_memory(argument))
        return Error{fmt::format("'{}' is not described in {}", argument.name, manifest_name)};
    }
    return {};
  }

  bool has_its_memory(const CapturedArgument& argument) const {
    if (argument.kind < Kind::buffer) return true;
    const std::uint64_t end = std::uint64_t{argument.offset} + argument.bytes;
    return argument.block < capture_.blocks.size() &&
           end <= capture_.blocks[argument.block].before.size();
  }

  const fs::path folder_;
  const Json& manifest_;
  Capture capture_;
};

} // namespace

std::unique_ptr<CaptureWriter> CaptureWriter::for_launch(Card& card, const LoadedKernel& kernel) {
  if (card.settings().capture.empty() || has_given_up) return nullptr;
  const std::optional<std::string> folder = card.next_capture_folder(kernel.kernel->name);
  return folder ? std::make_unique<FolderWriter>(card, kernel, *folder) : nullptr;
}

Result<Capture> read_capture(const std::string& folder) {
  const std::string subject = fmt::format("{} cannot be replayed", folder);
  const auto text = read_file(fs::path(folder) / manifest_name);
  if (!text) return Error{text.error().message + "; a capture is a numbered folder"}.about(subject);
  try {
    const Json manifest = parse_json<Json>(*text);
    auto capture = FolderReader(folder, manifest).read();
    if (!capture) return capture.error().about(subject);
    return capture;
  } catch (const Json::exception& error) {
    return Error{fmt::format("{}: {} is damaged: {}", subject, manifest_name, error.what())};
  }
}

} // namespace taiga::runtime
