#include "il/fields.h"
#include "il/spelling.h"
#include "il/words.h"
#include "support/text.h"

#include <algorithm>
#include <charconv>
#include <fmt/format.h>
#include <span>
#include <unordered_map>

namespace taiga::il {
namespace {

using Names = std::unordered_map<std::string_view, Opcode>;

const Names& opcode_names() {
  static const Names& names = *[] {
    auto* all = new Names{{"and", Opcode::iand},
                          {"ffb(lo)", Opcode::ffb_lo},
                          {"ffb(hi)", Opcode::ffb_hi},
                          {"ffb(shi)", Opcode::ffb_shi},
                          {"dcl_typeless_uav", Opcode::dcl_raw_uav},
                          {"dcl_num_thread_per_blk", Opcode::dcl_num_thread_per_group},
                          {"dclpi", Opcode::dcl_input},
                          {"dclpt", Opcode::dcl_resource},
                          {"texld", Opcode::sample},
                          {"texldb", Opcode::sample_b},
                          {"texldd", Opcode::sample_g},
                          // CAL has no state that makes these clamp or divide.
                          {"colorclamp", Opcode::mov},
                          {"project", Opcode::mov},
                          {"ret_logical_non_zero", Opcode::ret_logicalnz}};
    for (unsigned i = 0; i < std::size(opcodes); ++i)
      all->emplace(opcodes[i].name, static_cast<Opcode>(i));
    return all;
  }();
  return names;
}

/// Says why, if the word is an instruction of AMD's specification that Taiga lacks.
void reject_if_absent(const Scanner& scanner, std::string_view word) {
  struct Family {
    std::string_view stems, reason;
  };
  constexpr Family families[] = {
      {"cut emit endphase hs_ initv dclv dcl_input_primitive dcl_max_output dcl_max_tessfactor "
       "dcl_num_icp dcl_num_ocp dcl_num_instance dcl_output_topology dcl_stream dcl_ts_ dcl_vprim",
       "is for the vertex, geometry and tessellation stages, which Taiga does not run"},
      {"dclpin dclpp dclarray", "is for what a vertex shader passes on, and Taiga does not run the "
                                "vertex stage; use dcl_input"},
      {"sample_c fetch4c fetch4poc", "needs a sampler's comparison function, which CAL cannot set"},
      {"load_fptr texldms", "needs a multisampled resource, which CAL cannot allocate"},
      {"dcl_odepth", "needs a depth buffer, which CAL cannot bind"},
      {"memexport memimport", "needs a stream buffer, which CAL cannot bind; use g[] or a UAV"},
      {"fcall dcl_function_ dcl_interface_ptr",
       "needs Direct3D's table of interfaces, which CAL cannot bind"},
      {"scatter dcl_persistent", "is only for chips before Evergreen"},
  };
  for (const auto& [stems, reason] : families)
    for (const std::string_view stem : split(stems, ' '))
      if (word.starts_with(stem)) scanner.fail(fmt::format("'{}' {}", word.substr(0, 64), reason));
}

class SuffixReader {
public:
  SuffixReader(Scanner& scanner, Instruction& instruction, std::string_view suffixes)
      : scanner_(scanner), opcode_(instruction.opcode), row_(info(instruction.opcode)),
        controls_(instruction.controls), rest_(suffixes) {}

  void read_all() {
    while (!rest_.empty()) {
      offered_.clear();
      if (!(read_flag() || read_number() || read_choice() || read_surface() || read_usage() ||
            read_stage() || read_ignored()))
        reject();
    }
    const auto require = [&](bool needed, bool seen, std::string_view suffix) {
      if (needed && !seen) scanner_.fail(fmt::format("'{}' needs {}", row_.name, suffix));
    };
    require(row_.takes(OpcodeInfo::relop), has_relation_, "_relop(...)");
    require(row_.takes(OpcodeInfo::id), has_id_, "_id(n)");
    require(row_.takes(OpcodeInfo::resource), has_id_, "_resource(n)");
  }

private:
  /// Consumes `_name` or `_name(argument)` if the opcode takes that family.
  bool take(std::uint32_t families, std::string_view name) {
    if (families != 0 && (row_.suffixes & families) == 0) return false;
    offered_.push_back(name);
    const std::string wanted = "_" + to_lower(name);
    if (!rest_.starts_with(wanted)) return false;
    const std::string_view after = rest_.substr(wanted.size());
    if (!after.empty() && after[0] != '_' && after[0] != '(') return false;
    const std::size_t close = after.starts_with('(') ? after.find(')') : 0;
    if (close == std::string_view::npos) return false;
    argument_ = close == 0 ? "" : after.substr(1, close - 1);
    rest_ = after.substr(close == 0 ? 0 : close + 1);
    return true;
  }

  bool read_flag() {
    for (const auto& flag : spelling::flags)
      if (take(flag.family, flag.text)) return set(flag.flag);
    for (int scale = 0; scale < static_cast<int>(std::size(spelling::scales)); ++scale)
      if (scale != spelling::unit_scale && take(OpcodeInfo::result, spelling::scales[scale])) {
        controls_.scale = static_cast<std::int8_t>(scale - spelling::unit_scale);
        return true;
      }
    if (row_.has_destination && take(0, "prec")) return set(Controls::precise);
    if (!take(OpcodeInfo::owner_lds, "sharingMode")) return false;
    constexpr std::string_view modes[] = {"rel", "abs"};
    return choose<unsigned>(modes, argument_) == 0 || set(Controls::absolute_sharing);
  }

  bool read_number() {
    constexpr std::uint32_t identified = OpcodeInfo::id | OpcodeInfo::resource;
    if (take(identified, "id") || take(identified, "resource")) {
      controls_.id = whole_number();
      has_id_ = true;
    } else if (take(OpcodeInfo::sampler, "sampler")) {
      controls_.sampler = whole_number();
    } else if (take(OpcodeInfo::owner_lds, "lOffset")) {
      controls_.lds_offset = whole_number();
    } else if (take(OpcodeInfo::compselect, "compselect")) {
      constexpr std::string_view channels[] = {"0", "1", "2", "3", "r", "g",
                                               "b", "a", "x", "y", "z", "w"};
      controls_.gathered_channel = choose<unsigned>(channels, argument_) % 4;
    } else if (take(OpcodeInfo::cmpval, "cmpval")) {
      controls_.compare_halves = halves(argument_, -2, 2);
    } else if (take(OpcodeInfo::texel_offset, "aoffimmi") ||
               take(OpcodeInfo::texel_offset, "addroffimmi")) {
      const auto axes = split(argument_, ',');
      if (axes.size() > 3) scanner_.fail("_aoffimmi takes three offsets");
      for (std::size_t axis = 0; axis < axes.size(); ++axis)
        controls_.half_texel_offset[axis] = halves(axes[axis], -16, 15);
    } else {
      return false;
    }
    return true;
  }

  bool read_choice() {
    if (take(OpcodeInfo::relop, "relop")) {
      controls_.relation = choose<Relation>(spelling::relations, argument_);
      has_relation_ = true;
    } else if (take(OpcodeInfo::zeroop | OpcodeInfo::optional_zeroop, "zeroop")) {
      controls_.zero_op = choose<ZeroOp>(spelling::zero_ops, argument_);
      if (row_.takes(OpcodeInfo::optional_zeroop)) set(Controls::has_zero_op);
    } else if (take(OpcodeInfo::matrix, "matrix")) {
      controls_.matrix = choose<MatrixShape>(spelling::matrices, argument_);
    } else if (take(OpcodeInfo::size, "size")) {
      controls_.size = choose<AccessSize>(spelling::sizes, argument_);
    } else if (take(OpcodeInfo::sampler, "coordtype")) {
      controls_.coordinates = choose<Coordinates>(spelling::coordinates, argument_);
    } else if (take(OpcodeInfo::noise_type, "type")) {
      controls_.noise_axes = 1 + choose<unsigned>(spelling::noise_types, argument_);
    } else {
      return false;
    }
    return true;
  }

  bool read_surface() {
    constexpr std::string_view names[] = {"fmtx", "fmty", "fmtz", "fmtw"};
    for (unsigned lane = 0; lane < 4; ++lane)
      if (take(OpcodeInfo::surface, names[lane])) {
        controls_.formats[lane] = choose<ElementFormat>(spelling::formats, argument_);
        return true;
      }
    if (!take(OpcodeInfo::surface, "type")) return false;
    const auto parts = split(argument_, ',');
    controls_.type = choose<TextureType>(spelling::texture_types, parts[0]);
    constexpr std::string_view unnormalized[] = {"unnorm"};
    if (parts.size() > 1) choose<unsigned>(unnormalized, argument_.substr(parts[0].size() + 1));
    return parts.size() == 1 || set(Controls::unnormalized);
  }

  /// What an input is for, and what the lanes of a register hold at first.
  bool read_usage() {
    for (unsigned lane = 0; lane < 4; ++lane) {
      if (!take(OpcodeInfo::defaults | OpcodeInfo::origin, spelling::selectors.substr(lane, 1)))
        continue;
      constexpr std::string_view names[] = {"*", "-", "0", "1"};
      constexpr Write values[] = {Write::keep, Write::keep, Write::zero, Write::one};
      const Write value = values[choose<unsigned>(names, argument_)];
      if (row_.takes(OpcodeInfo::defaults)) controls_.defaults[lane] = value;
      return true;
    }
    if (take(OpcodeInfo::origin, "position")) return set(Controls::is_position);
    if (!take(OpcodeInfo::origin, "usage")) return false;
    return !argument_.starts_with("pos") || set(Controls::is_position);
  }

  /// Shader Model 3's suffixes. Its texture stage is the resource and the sampler of one number.
  bool read_stage() {
    const bool declares = opcode_ == Opcode::dcl_resource;
    if (!declares && !row_.takes(OpcodeInfo::sampler)) return false;
    if (take(0, "stage")) {
      controls_.id = whole_number();
      if (!declares) controls_.sampler = controls_.id;
      return has_id_ = true;
    }
    if (declares)
      return take(0, "coordmode") &&
             (choose<Coordinates>(spelling::coordinates, argument_) != Coordinates::unnormalized ||
              set(Controls::unnormalized));
    constexpr std::string_view offsets[] = {"xoffset", "yoffset", "zoffset"};
    for (unsigned axis = 0; axis < 3; ++axis)
      if (take(OpcodeInfo::texel_offset, offsets[axis])) {
        controls_.half_texel_offset[axis] = halves(argument_, -16, 15);
        return true;
      }
    if (take(0, "mag")) {
      // Anisotropic filtering magnifies as linear filtering does.
      controls_.filter =
          argument_ == "aniso" ? Filter::linear : choose<Filter>(spelling::filters, argument_);
      return true;
    }
    if (!take(0, "shadowmode")) return false;
    if (argument_ != "never")
      scanner_.fail("a shadow map needs a sampler's comparison function, which CAL cannot set");
    return true;
  }

  /// Usages, hints and defaults, which change no result.
  bool read_ignored() {
    for (const std::string_view name :
         {"position", "generic", "color", "interp", "usage", "center", "bias"})
      if (take(OpcodeInfo::interpolation, name)) return true;
    // A resource has one level of detail and one sample.
    for (const std::string_view name : {"min", "volmag", "volmin", "mip", "aniso", "lodbias",
                                        "qualitybias", "absolute", "centroid"})
      if (take(OpcodeInfo::sampler, name)) return true;
    if (take(OpcodeInfo::indexable, "resourcetype")) return true;
    constexpr std::pair<Opcode, std::string_view> hints[] = {
        {Opcode::dcl_raw_uav, "stride"}, {Opcode::dcl_raw_uav, "length"},
        {Opcode::dcl_raw_uav, "access"}, {Opcode::load, "sampler"},
        {Opcode::loop, "repeat"},        {Opcode::nrm, "nrm3"},
        {Opcode::mov, "stage"}};
    for (const auto& [opcode, name] : hints)
      if (opcode == opcode_ && take(0, name)) return true;
    return take(OpcodeInfo::cached, "aligned");
  }

  bool set(Controls::Flag flag) {
    controls_.flags |= flag;
    return true;
  }

  std::uint32_t whole_number() const {
    if (const auto number = parse_unsigned(argument_)) return *number;
    scanner_.fail(fmt::format("expected a whole number in place of '{}'", argument_));
  }

  std::int8_t halves(std::string_view text, int lowest, int highest) const {
    if (text.ends_with('f')) text.remove_suffix(1);
    if (text.starts_with('+')) text.remove_prefix(1);
    double value = 0;
    const auto [end, status] = std::from_chars(text.begin(), text.end(), value);
    if (status == std::errc{} && end == text.end())
      for (int count = lowest; count <= highest; ++count)
        if (count == 2 * value) return static_cast<std::int8_t>(count);
    scanner_.fail(fmt::format("'{}' is not a multiple of 0.5 from {} to {}", text, lowest / 2.,
                              highest / 2.));
  }

  template <class Choice>
  Choice choose(std::span<const std::string_view> names, std::string_view text) const {
    const auto found = std::ranges::find(names, text);
    if (found != names.end()) return static_cast<Choice>(found - names.begin());
    scanner_.fail(fmt::format("'{}' is not one of {}", text, fmt::join(names, ", ")));
  }

  [[noreturn]] void reject() const {
    const std::string_view suffix = rest_.substr(0, rest_.find_first_of("_(", 1));
    reject_if_absent(scanner_, fmt::format("{}{}", row_.name, suffix));
    std::vector<std::string> spellings;
    for (const std::string_view name : offered_)
      spellings.push_back(fmt::format("{}_{}", row_.name, name));
    std::vector<std::string_view> candidates(spellings.begin(), spellings.end());
    for (const OpcodeInfo& row : opcodes)
      candidates.push_back(row.name);
    scanner_.fail(
        fmt::format("'{}' takes no suffix '{}'; did you mean '{}'?", row_.name, suffix,
                    nearest_spelling(fmt::format("{}{}", row_.name, suffix), candidates)));
  }

  Scanner& scanner_;
  Opcode opcode_;
  const OpcodeInfo& row_;
  Controls& controls_;
  std::string_view rest_;
  std::string_view argument_;
  std::vector<std::string_view> offered_;
  bool has_relation_ = false;
  bool has_id_ = false;
};

[[noreturn]] void reject_opcode(const Scanner& scanner, std::string_view word) {
  if (word.empty()) scanner.fail("expected an instruction");
  if (word.find('"') != std::string_view::npos || word.starts_with("\\n"))
    scanner.reject_c_string();
  std::string_view name = word.substr(0, word.find('('));
  reject_if_absent(scanner, name);
  if (name.size() < word.size()) name = name.substr(0, name.rfind('_'));
  std::vector<std::string_view> names;
  for (const OpcodeInfo& row : opcodes)
    names.push_back(row.name);
  scanner.fail(fmt::format("unknown instruction '{}'; did you mean '{}'?", name.substr(0, 64),
                           nearest_spelling(name, names)));
}

/// Names hold underscores as suffixes do, so the longest known one wins.
const Names::value_type* find_opcode(std::string_view word) {
  constexpr std::size_t longest_name = 32;
  for (std::size_t length = std::min(word.size(), longest_name); length > 0; --length) {
    if (length < word.size() && word[length] != '_') continue;
    const auto found = opcode_names().find(word.substr(0, length));
    if (found != opcode_names().end()) return &*found;
  }
  return nullptr;
}

} // namespace

bool is_opcode_word(std::string_view word) { return find_opcode(word) != nullptr; }

void read_opcode(Scanner& scanner, Instruction& instruction) {
  const std::string word = scanner.word();
  const auto* found = find_opcode(word);
  if (found == nullptr) reject_opcode(scanner, word);
  instruction.opcode = found->second;
  SuffixReader(scanner, instruction, std::string_view(word).substr(found->first.size())).read_all();
}

} // namespace taiga::il
