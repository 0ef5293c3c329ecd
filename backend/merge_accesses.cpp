#include "backend/passes.h"

#include <map>

namespace taiga::backend {
namespace {

/// Merging moves an access, and its values are live over the distance.
constexpr std::size_t max_distance = 96;
constexpr std::int64_t max_lds_pair_distance = 63;

/// The dwords of an access by their distance from its root: results of a load, data of a store.
using Words = std::map<std::int64_t, Operand>;

bool counts_elements(Space space) {
  return space == Space::constant || space == Space::global || space == Space::scratch;
}

Words words_of(const Instr& instr) {
  const std::int64_t offset = static_cast<std::int32_t>(instr.access.offset);
  const std::int64_t first = counts_elements(instr.access.space) ? offset * 4 : offset >> 2;
  Words words;
  for (std::int64_t i = 0; i < std::ssize(instr.results); ++i)
    if (instr.results[i] != no_value) words[first + i] = Operand::of(instr.results[i]);
  for (std::int64_t i = 1; i < std::ssize(instr.operands); ++i)
    if (instr.operands[i].present()) words[first + i - 1] = instr.operands[i];
  return words;
}

void set_words(Instr& instr, const Words& words) {
  const bool elements = counts_elements(instr.access.space);
  const std::int64_t first = elements ? words.begin()->first & ~3 : words.begin()->first;
  const std::size_t count = std::max<std::int64_t>(4, words.rbegin()->first - first + 1);
  instr.access.offset = static_cast<std::uint32_t>(elements ? first >> 2 : first * 4);
  if (instr.kind == Kind::load) {
    instr.results.assign(count, no_value);
    for (const auto& [place, word] : words)
      instr.results[place - first] = word.value();
  } else {
    instr.operands.resize(1);
    instr.operands.resize(1 + count);
    for (const auto& [place, word] : words)
      instr.operands[1 + place - first] = word;
  }
}

bool may_alias(const Access& a, const Access& b) {
  const auto is_video_memory = [](Space space) {
    return space == Space::uav || space == Space::global;
  };
  if (a.read_only || b.read_only) return false;
  if (is_video_memory(a.space)) return is_video_memory(b.space);
  return a.space == b.space && a.id == b.id;
}

bool same_stream(const Instr& a, const Instr& b) {
  return a.kind == b.kind && a.operands[0] == b.operands[0] && a.access.space == b.access.space &&
         a.access.id == b.access.id && a.access.read_only == b.access.read_only;
}

class Merger {
public:
  Merger(std::vector<Instr>& body, unsigned max_burst)
      : body_(body), max_burst_(max_burst), merged_(body.size()) {}

  void run() {
    for (std::size_t index = 0; index < body_.size(); ++index)
      visit(index);
    std::size_t index = 0;
    std::erase_if(body_, [&](const Instr& /*instr*/) { return merged_[index++]; });
  }

private:
  void visit(std::size_t index) {
    const Instr& instr = body_[index];
    if (instr.is_pure()) return;
    const bool mergeable = (instr.kind == Kind::load || instr.kind == Kind::store) &&
                           instr.access.bytes == 4 &&
                           (counts_elements(instr.access.space) || instr.access.offset % 4 == 0) &&
                           !words_of(instr).empty();
    std::erase_if(open_, [&](std::size_t earlier) {
      return index - earlier > max_distance || blocks(instr, mergeable, body_[earlier]);
    });
    if (!mergeable) return;
    for (std::size_t& earlier : open_) {
      if (!same_stream(body_[earlier], instr)) continue;
      Words words = words_of(body_[earlier]), added = words_of(instr);
      words.merge(added);
      if (!added.empty() || !fits(instr.access.space, words)) continue;
      // A load moves up to its neighbour and a store down, so that their values are ready.
      merged_[instr.kind == Kind::load ? index : std::exchange(earlier, index)] = true;
      return set_words(body_[earlier], words);
    }
    open_.push_back(index);
  }

  /// Whether `instr` must stay between `earlier` and whatever would merge with that.
  static bool blocks(const Instr& instr, bool mergeable, const Instr& earlier) {
    if (instr.access.space == Space::none) return !earlier.access.read_only;
    if (!may_alias(instr.access, earlier.access)) return false;
    if (earlier.kind == Kind::load) return instr.writes_memory();
    if (!mergeable || !same_stream(instr, earlier)) return true;
    Words words = words_of(earlier), added = words_of(instr);
    words.merge(added);
    return !added.empty();
  }

  bool fits(Space space, const Words& words) const {
    const std::int64_t first = words.begin()->first, last = words.rbegin()->first;
    if (space == Space::lds) return words.size() == 2 && last - first <= max_lds_pair_distance;
    if (!counts_elements(space)) return last - first < 4;
    const std::int64_t rows = (last >> 2) - (first >> 2) + 1;
    return rows == 1 ||
           (space != Space::constant && rows <= max_burst_ && std::ssize(words) == 4 * rows);
  }

  std::vector<Instr>& body_;
  unsigned max_burst_;
  std::vector<bool> merged_;
  std::vector<std::size_t> open_;
};

} // namespace

void merge_accesses(Function& function, unsigned max_burst) {
  // The first round completes elements, which the second can join into bursts.
  for (const unsigned burst : {1U, max_burst})
    for (Block& block : function.blocks)
      Merger(block.body, burst).run();
}

} // namespace taiga::backend
