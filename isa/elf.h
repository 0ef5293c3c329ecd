#pragma once

#include "isa/program.h"

#include <algorithm>
#include <cstring>
#include <elf.h>

// Other compilers' ELF files. They may hold anything, so every range is clipped to the file.
namespace taiga::isa {

/// The part of the range that lies inside `bytes`.
inline std::string_view slice(std::string_view bytes, std::size_t offset, std::size_t size) {
  return offset <= bytes.size() ? bytes.substr(offset, size) : std::string_view{};
}

template <class T> std::vector<T> records(std::string_view bytes) {
  std::vector<T> result(bytes.size() / sizeof(T));
  if (!result.empty()) std::memcpy(result.data(), bytes.data(), result.size() * sizeof(T));
  return result;
}

inline std::string_view string_at(std::string_view table, std::size_t offset) {
  const std::string_view rest = slice(table, offset, table.size());
  return rest.substr(0, rest.find('\0'));
}

struct Elf {
  /// None unless the bytes start with the header of a 32-bit ELF file.
  static std::optional<Elf> read(std::string_view bytes) {
    const auto headers = records<Elf32_Ehdr>(bytes.substr(0, sizeof(Elf32_Ehdr)));
    if (headers.empty() || !bytes.starts_with(ELFMAG) || headers[0].e_ident[EI_CLASS] != ELFCLASS32)
      return std::nullopt;
    const auto table = slice(bytes, headers[0].e_shoff, headers[0].e_shnum * sizeof(Elf32_Shdr));
    return Elf{bytes, headers[0], records<Elf32_Shdr>(table)};
  }

  std::string_view bytes;
  Elf32_Ehdr header;
  std::vector<Elf32_Shdr> sections;

  std::string_view contents(std::size_t index) const {
    if (index >= sections.size()) return {};
    return slice(bytes, sections[index].sh_offset, sections[index].sh_size);
  }
  std::size_t find(std::string_view name) const {
    const std::string_view names = contents(header.e_shstrndx);
    return std::ranges::find_if(sections,
                                [&](auto& s) { return string_at(names, s.sh_name) == name; }) -
           sections.begin();
  }
};

/// Reads an object file of LLVM's r600 target. Each kernel's words are its own code followed by
/// the file's constant tables, with the references to those relocated.
Result<Program> load_llvm_object(const Elf& elf);

/// Reads what AMD's OpenCL driver returned as CL_PROGRAM_BINARIES.
Result<Program> load_amd_binary(const Elf& elf);

} // namespace taiga::isa
