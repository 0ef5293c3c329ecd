// Mutates text by words and lines. Few mutations of single bytes get past a parser.
#include <algorithm>
#include <cctype>
#include <random>
#include <string>
#include <vector>

extern "C" std::size_t LLVMFuzzerMutate(char* data, std::size_t size, std::size_t room);

namespace {

using Random = std::minstd_rand;
using Pieces = std::vector<std::string_view>;

constexpr std::string_view edge_numbers[] = {
    "0",    "1",     "2",     "3",          "4",          "7",          "8",   "12",
    "15",   "16",    "31",    "32",         "63",         "64",         "127", "128",
    "255",  "256",   "1023",  "1024",       "4095",       "4096",       "-1",  "32768",
    "1e39", "65535", "65536", "1073741824", "2147483647", "4294967295", "-0",  "4294967296"};

bool is_digit(unsigned char c) { return std::isdigit(c) != 0; }
bool is_letter(unsigned char c) { return std::isalpha(c) != 0; }
bool is_in_name(unsigned char c) { return std::isalnum(c) != 0 || c == '_'; }
bool is_in_operand(unsigned char c) { return std::isspace(c) == 0 && c != ','; }
bool is_in_line(unsigned char c) { return c != '\n'; }

/// What a piece consists of, and what sets it apart from a piece that is put before it.
struct Grain {
  bool (*contains)(unsigned char);
  std::string_view separator;
};
constexpr Grain grains[] = {{is_letter, "_"},     {is_digit, ""},     {is_in_name, " "},
                            {is_in_operand, " "}, {is_in_line, "\n"}, {is_in_line, "\n"}};

const auto& one_of(const auto& choices, Random& random) {
  return choices[random() % std::size(choices)];
}

Pieces split(std::string_view text, const Grain& grain) {
  Pieces pieces;
  for (auto end = text.begin();;) {
    const auto start = std::find_if(end, text.end(), grain.contains);
    if (start == text.end()) return pieces;
    end = std::find_if_not(start, text.end(), grain.contains);
    pieces.emplace_back(start, end);
  }
}

/// Drops a piece of the text, or puts one of the donor's in its place or before it.
std::string graft(std::string_view text, std::string_view donor, Random& random) {
  const Grain& grain = one_of(grains, random);
  const Pieces places = split(text, grain), offers = split(donor, grain);
  if (places.empty() || offers.empty()) return std::string(donor);
  const std::string_view old = one_of(places, random);
  std::string piece(grain.contains == is_digit ? one_of(edge_numbers, random)
                                               : one_of(offers, random));
  const unsigned choice = random() % 8;
  if (choice == 0) piece.clear();
  if (choice > 5) piece.append(grain.separator).append(old);
  return std::string(text).replace(old.data() - text.data(), old.size(), piece);
}

} // namespace

extern "C" std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t room,
                                               unsigned seed) {
  Random random(seed);
  if (size == 0 || random() % 3 == 0) return LLVMFuzzerMutate(data, size, room);
  return graft({data, size}, {data, size}, random).copy(data, room);
}

extern "C" std::size_t LLVMFuzzerCustomCrossOver(const char* text, std::size_t size,
                                                 const char* donor, std::size_t donor_size,
                                                 char* out, std::size_t room, unsigned seed) {
  Random random(seed);
  return graft({text, size}, {donor, donor_size}, random).copy(out, room);
}
