#include "isa/chip.h"
#include "isa/elf.h"
#include "support/clang_names.h"

#include <fmt/format.h>

namespace taiga::isa {
namespace {

/// One function's part of .AMDGPU.config: three pairs of register and value.
struct Config {
  std::uint32_t resources_register, resources, control_register, control, lds_register, lds_dwords;
};

/// The values of e_flags, from EF_AMDGPU_MACH_R600_R600 up.
constexpr std::string_view chip_names[] = {
    "R600",    "R630",    "RS880",   "RV670", "RV710", "RV730",  "RV770",  "Cedar",
    "Cypress", "Juniper", "Redwood", "Sumo",  "Barts", "Caicos", "Cayman", "Turks"};

Result<Program> read_kernels(const Elf& elf) {
  const Error damaged{"the ELF file is damaged"};
  const std::size_t text_index = elf.find(".text"), symbol_index = elf.find(".symtab");
  if (symbol_index == elf.sections.size()) return damaged;
  const std::string_view text = elf.contents(text_index);
  const auto symbols = records<Elf32_Sym>(elf.contents(symbol_index));
  const auto configs = records<Config>(elf.contents(elf.find(".AMDGPU.config")));
  const auto relocations = records<Elf32_Rel>(elf.contents(elf.find(".rel.text")));

  std::vector<Elf32_Sym> functions;
  std::ranges::copy_if(symbols, std::back_inserter(functions), [&](const Elf32_Sym& symbol) {
    return ELF32_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx == text_index;
  });
  // A kernel has a local alias as well, which its global name must come before.
  std::ranges::sort(functions, {}, [](const Elf32_Sym& symbol) {
    return std::pair(symbol.st_value, ELF32_ST_BIND(symbol.st_info) == STB_LOCAL);
  });
  functions.erase(std::unique(functions.begin(), functions.end(),
                              [](auto& a, auto& b) { return a.st_value == b.st_value; }),
                  functions.end());
  std::size_t end = 0;
  for (const Elf32_Sym& function : functions) {
    if (function.st_value < end || function.st_size == 0) return damaged;
    end = std::size_t{function.st_value} + function.st_size;
  }
  if (functions.size() != configs.size() || end > text.size()) return damaged;

  Program program;
  for (std::size_t i = 0; i < functions.size(); ++i) {
    const Elf32_Sym& function = functions[i];
    const std::string_view name =
        string_at(elf.contents(elf.sections[symbol_index].sh_link), function.st_name);
    if (name.starts_with(kernel_body_prefix)) continue;
    Kernel& kernel = program.kernels.emplace_back();
    kernel.name = name;
    kernel.abi = Abi::llvm_r600;
    kernel.registers = configs[i].resources & 0xff;
    kernel.stack_size = configs[i].resources >> 8 & 0xff;
    kernel.lds_bytes = (configs[i].lds_dwords & 0x3fff) * 4;
    std::string image(text.substr(function.st_value, function.st_size));
    bool uses_tables = false;
    for (const Elf32_Rel& relocation : relocations) {
      const std::size_t offset = std::size_t{relocation.r_offset} - function.st_value;
      if (offset >= image.size()) continue;
      const std::size_t symbol = ELF32_R_SYM(relocation.r_info);
      if (offset + 4 > image.size() || symbol >= symbols.size()) return damaged;
      if (symbols[symbol].st_shndx != text_index)
        return Error{
            fmt::format("kernel '{}' refers to a symbol outside the file's code", kernel.name)};
      const std::uint32_t value = records<std::uint32_t>(slice(image, offset, 4))[0] +
                                  symbols[symbol].st_value - end + function.st_size;
      std::memcpy(&image[offset], &value, sizeof value);
      uses_tables = true;
    }
    if (uses_tables) image += text.substr(end);
    image.resize((image.size() + 7) / 8 * 8);
    kernel.words = records<std::uint32_t>(image);
  }
  return program;
}

} // namespace

Result<Program> load_llvm_object(const Elf& elf) {
  const unsigned chip = (elf.header.e_flags & 0xff) - 1;
  if (chip >= std::size(chip_names))
    return Error{"the ELF file is not an object of LLVM's r600 target"};
  if (!find_known_chip(chip_names[chip]))
    return Error{fmt::format("the binary is for {}, which Taiga does not model", chip_names[chip])};
  Result<Program> program = read_kernels(elf);
  if (program) program->chip = chip_names[chip];
  return program;
}

} // namespace taiga::isa
