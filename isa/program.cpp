#include "isa/program.h"

#include "isa/elf.h"
#include "isa/program_members.h"

#include <algorithm>
#include <fmt/format.h>

// A program binary is a magic word, a header, and the serialised Program.
namespace taiga::isa {
namespace {

constexpr std::string_view magic{"TAIGABIN"};

struct Header {
  std::uint32_t version;
  std::uint32_t bytes;    ///< That follow the header.
  std::uint64_t checksum; ///< Of those bytes.
};

void members(auto& archive, MaybeConst<Header> auto& header) {
  archive(header.version, header.bytes, header.checksum);
}

/// 64-bit FNV-1a, which version 1 of the format fixed.
std::uint64_t checksum(std::string_view bytes) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char byte : bytes)
    hash = (hash ^ byte) * 0x100000001b3;
  return hash;
}

bool is_consistent(const Kernel& kernel) {
  bool good = kernel.abi <= Abi::llvm_r600 && !kernel.origins.empty();
  for (const std::uint32_t origin : kernel.slot_origins)
    good &= origin < kernel.origins.size();
  for (const Comparison comparison : kernel.comparisons)
    good &= comparison <= Comparison::always;
  return good && kernel.loop_constants.size() <= Kernel::max_loop_constants &&
         kernel.comparisons.size() <= Kernel::max_samplers;
}

} // namespace

std::string save_program(const Program& program) {
  const std::string body = serialise(program);
  const Header header{program_format_version, static_cast<std::uint32_t>(body.size()),
                      checksum(body)};
  return std::string(magic) + serialise(header) + body;
}

Result<Program> load_program(std::string_view bytes) {
  if (bytes.starts_with(ELFMAG)) {
    const auto elf = Elf::read(bytes);
    if (!elf) return Error{"the ELF file is cut short, or is not a 32-bit one"};
    return elf->header.e_machine == EM_AMDGPU ? load_llvm_object(*elf) : load_amd_binary(*elf);
  }
  if (!bytes.starts_with(magic)) return Error{"this is neither a Taiga binary nor an ELF file"};
  const Error cut_short{"the program binary is cut short"};
  Deserialiser reader(bytes.substr(magic.size()));
  Header header{};
  reader(header);
  if (reader.failed()) return cut_short;
  if (header.version == 0 || header.version > program_format_version)
    return Error{
        fmt::format("the program binary has format version {}, and this Taiga reads up to {}",
                    header.version, program_format_version)};
  const std::string_view body = reader.rest();
  if (body.size() < header.bytes) return cut_short;
  if (body.size() != header.bytes || checksum(body) != header.checksum)
    return Error{"the program binary is damaged: its checksum does not match"};
  Program program;
  members(reader, program, header.version);
  if (reader.failed() || !reader.rest().empty() || program.kind > ProgramKind::library ||
      !std::ranges::all_of(program.kernels, is_consistent))
    return Error{"the program binary is damaged: its contents are inconsistent"};
  return program;
}

} // namespace taiga::isa
