#include "backend/passes.h"

#include <map>
#include <span>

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
    for (const auto& [dword, word] : words)
      instr.results[dword - first] = word.value();
  } else {
    instr.operands.resize(1);
    instr.operands.resize(1 + count);
    for (const auto& [dword, word] : words)
      instr.operands[1 + dword - first] = word;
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

bool same_base(const Instr& a, const Instr& b) {
  return a.kind == b.kind && a.operands[0] == b.operands[0] && a.access.space == b.access.space &&
         a.access.id == b.access.id && a.access.read_only == b.access.read_only;
}

/// A load or store of whole, aligned dwords.
bool is_mergeable(const Instr& instr) {
  if (instr.kind != Kind::load && instr.kind != Kind::store) return false;
  const bool is_aligned = counts_elements(instr.access.space) || instr.access.offset % 4 == 0;
  return instr.access.bytes == 4 && is_aligned && !words_of(instr).empty();
}

/// The words of two accesses from one base, unless they have a word in common.
std::optional<Words> disjoint_union(const Instr& a, const Instr& b) {
  Words all = words_of(a), duplicates = words_of(b);
  all.merge(duplicates);
  return duplicates.empty() ? std::optional(all) : std::nullopt;
}

/// Whether `instr` must stay between `earlier` and whatever would merge with that.
bool forbids_moving(const Instr& instr, const Instr& earlier) {
  const bool is_fence = instr.access.space == Space::none;
  if (is_fence) return !earlier.access.read_only;
  if (!may_alias(instr.access, earlier.access)) return false;
  if (earlier.kind == Kind::load) return instr.writes_memory();
  // A store may only pass stores that provably write other words.
  return !is_mergeable(instr) || !same_base(instr, earlier) || !disjoint_union(earlier, instr);
}

class Merger {
public:
  Merger(std::vector<Instr>& body, std::span<const ScratchArray> arrays, unsigned max_burst)
      : body_(body), arrays_(arrays), max_burst_(max_burst), absorbed_(body.size()) {}

  void run() {
    for (std::size_t index = 0; index < body_.size(); ++index)
      visit(index);
    std::size_t index = 0;
    std::erase_if(body_, [&](const Instr& /*instr*/) { return absorbed_[index++]; });
  }

private:
  void visit(std::size_t index) {
    const Instr& instr = body_[index];
    if (instr.is_pure()) return;
    std::erase_if(candidates_, [&](std::size_t earlier) {
      return index - earlier > max_distance || forbids_moving(instr, body_[earlier]);
    });
    if (!is_mergeable(instr)) return;
    for (std::size_t& candidate : candidates_)
      if (try_merge(candidate, index)) return;
    candidates_.push_back(index);
  }

  /// On success `candidate` is the index of the merged access.
  bool try_merge(std::size_t& candidate, std::size_t later) {
    const Instr& instr = body_[later];
    if (!same_base(body_[candidate], instr)) return false;
    const auto words = disjoint_union(body_[candidate], instr);
    if (!words || !fits_one_access(instr.access.space, *words)) return false;
    if (instr.access.space == Space::scratch && leaves_array(instr, *words)) return false;

    // A load moves up to its neighbour and a store down, so that their values are ready.
    if (instr.kind == Kind::load) {
      absorbed_[later] = true;
    } else {
      absorbed_[candidate] = true;
      candidate = later;
    }
    set_words(body_[candidate], *words);
    return true;
  }

  bool fits_one_access(Space space, const Words& words) const {
    const std::int64_t first = words.begin()->first, last = words.rbegin()->first;
    if (space == Space::lds) return words.size() == 2 && last - first <= max_lds_pair_distance;
    if (!counts_elements(space)) return last - first < 4;

    const std::int64_t elements = (last >> 2) - (first >> 2) + 1;
    if (elements == 1) return true;
    // A burst moves whole registers, and a vertex fetch has no burst.
    const bool has_no_gaps = std::ssize(words) == 4 * elements;
    return space != Space::constant && elements <= max_burst_ && has_no_gaps;
  }

  /// A burst is clamped as a whole, which would move its other elements too.
  bool leaves_array(const Instr& instr, const Words& words) const {
    const std::int64_t first = words.begin()->first >> 2, last = words.rbegin()->first >> 2;
    const Operand base = instr.operands[0];
    const std::int64_t start = base.is_constant() ? std::uint32_t(base.bits + first) : 0;
    return first != last && start + (last - first) >= arrays_[instr.access.id].elements;
  }

  std::vector<Instr>& body_;
  std::span<const ScratchArray> arrays_;
  unsigned max_burst_;
  std::vector<bool> absorbed_;
  std::vector<std::size_t> candidates_; ///< Earlier accesses that a later one may still join.
};

} // namespace

void merge_accesses(Function& function, unsigned max_burst) {
  // The first round completes elements, which the second can join into bursts.
  for (const unsigned burst : {1U, max_burst})
    for (Block& block : function.blocks)
      Merger(block.body, function.arrays, burst).run();
}

} // namespace taiga::backend
