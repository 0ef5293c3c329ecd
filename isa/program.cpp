#include "isa/program.h"

#include "isa/elf.h"

#include <cstring>
#include <fmt/format.h>

// A program binary is a header, then the members of Program in the order of `members` below.
// Numbers are little-endian at their own width; a string or list starts with its 32-bit length.
namespace taiga::isa {
namespace {

constexpr std::string_view magic{"TAIGABIN"};
constexpr std::uint32_t format_version = 1;

struct Header {
  char magic[8];
  std::uint32_t version;
  std::uint32_t bytes;    ///< That follow the header.
  std::uint64_t checksum; ///< Of those bytes.
};

/// 64-bit FNV-1a.
std::uint64_t checksum(std::string_view bytes) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char byte : bytes)
    hash = (hash ^ byte) * 0x100000001b3;
  return hash;
}

template <class T> void members(auto& io, T& v) {
  using Plain = std::remove_const_t<T>;
  const auto all = [&](auto&... member) { (io(member), ...); };
  if constexpr (std::is_same_v<Plain, Origin>)
    all(v.il_line, v.file, v.line, v.column);
  else if constexpr (std::is_same_v<Plain, SourceFile>)
    all(v.name, v.text);
  else if constexpr (std::is_same_v<Plain, Kernel>)
    all(v.name, v.abi, v.pixel_mode, v.words, v.registers, v.shared_registers, v.stack_size,
        v.lds_bytes, v.scratch_elements, v.keeps_f32_denormals, v.keeps_f64_denormals, v.metadata,
        v.files, v.origins, v.slot_origins);
  else
    all(v.kind, v.chip, v.options, v.kernels, v.il, v.sources, v.unlinked);
}

struct Writer {
  std::string bytes;

  template <class T> void operator()(const T& value) {
    if constexpr (std::is_scalar_v<T>) {
      bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else if constexpr (requires { value.size(); }) {
      (*this)(std::uint32_t(value.size()));
      for (const auto& element : value)
        (*this)(element);
    } else {
      members(*this, value);
    }
  }
};

struct Reader {
  std::string_view bytes;
  bool failed = false;

  template <class T> void operator()(T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      std::uint8_t byte = 0;
      (*this)(byte);
      value = byte != 0;
    } else if constexpr (std::is_scalar_v<T>) {
      failed |= bytes.size() < sizeof value;
      if (failed) return;
      std::memcpy(&value, bytes.data(), sizeof value);
      bytes.remove_prefix(sizeof value);
    } else if constexpr (requires { value.size(); }) {
      std::uint32_t count = 0;
      (*this)(count);
      // Growing by one keeps a false count from claiming memory that no bytes back.
      for (value.clear(); count != 0 && !failed; --count) {
        value.push_back({});
        (*this)(value.back());
      }
    } else {
      members(*this, value);
    }
  }
};

bool is_consistent(const Kernel& kernel) {
  bool good = kernel.abi <= Abi::llvm_r600 && !kernel.origins.empty();
  for (const std::uint32_t origin : kernel.slot_origins)
    good &= origin < kernel.origins.size();
  return good;
}

} // namespace

std::string save_program(const Program& program) {
  Writer writer;
  writer(program);
  Header header{{}, format_version, std::uint32_t(writer.bytes.size()), checksum(writer.bytes)};
  magic.copy(header.magic, sizeof header.magic);
  return std::string(reinterpret_cast<const char*>(&header), sizeof header) + writer.bytes;
}

Result<Program> load_program(std::string_view bytes) {
  if (bytes.starts_with(ELFMAG)) {
    const auto elf = Elf::read(bytes);
    if (!elf) return Error{"the ELF file is cut short, or is not a 32-bit one"};
    return elf->header.e_machine == EM_AMDGPU ? load_llvm_object(*elf) : load_amd_binary(*elf);
  }
  if (!bytes.starts_with(magic)) return Error{"this is neither a Taiga binary nor an ELF file"};
  const Error cut_short{"the program binary is cut short"};
  Header header;
  if (bytes.size() < sizeof header) return cut_short;
  std::memcpy(&header, bytes.data(), sizeof header);
  if (header.version == 0 || header.version > format_version)
    return Error{
        fmt::format("the program binary has format version {}, and this Taiga reads up to {}",
                    header.version, format_version)};
  Reader reader{bytes.substr(sizeof header)};
  if (reader.bytes.size() < header.bytes) return cut_short;
  if (reader.bytes.size() != header.bytes || checksum(reader.bytes) != header.checksum)
    return Error{"the program binary is damaged: its checksum does not match"};
  Program program;
  reader(program);
  bool good = !reader.failed && reader.bytes.empty() && program.kind <= ProgramKind::library;
  for (const Kernel& kernel : program.kernels)
    good &= is_consistent(kernel);
  if (!good) return Error{"the program binary is damaged: its contents are inconsistent"};
  return program;
}

} // namespace taiga::isa
