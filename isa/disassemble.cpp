#include "isa/disassemble.h"

#include "isa/encoding.h"
#include "isa/rules.h"
#include "isa/spelling.h"

#include <bit>
#include <fmt/format.h>

namespace taiga::isa {
namespace {

using spelling::channels;
using spelling::mnemonic;

std::string flag(bool set, std::string_view name) { return set ? fmt::format(" {}", name) : ""; }

std::string field(std::string_view name, unsigned value) {
  return value != 0 ? fmt::format(" {}({})", name, value) : "";
}

std::string register_name(unsigned gpr, bool relative, IndexMode mode = IndexMode::loop) {
  if (!relative) {
    if (gpr >= first_clause_temporary) return fmt::format("T{}", register_count - 1 - gpr);
    return fmt::format("R{}", gpr);
  }
  switch (mode) {
  case IndexMode::shared: return fmt::format("SR{}", gpr);
  case IndexMode::shared_plus_ar: return fmt::format("SR{}[A0.x]", gpr);
  case IndexMode::loop: return fmt::format("R{}[AL]", gpr);
  default: return fmt::format("R{}[A0.x]", gpr);
  }
}

std::string swizzle_text(const Swizzle& swizzle) {
  if (swizzle == identity_swizzle) return "";
  std::string text = ".";
  for (const Select select : swizzle)
    text += spelling::selectors[unsigned(select) % 8];
  return text;
}

std::string mask_text(unsigned mask) {
  Swizzle swizzle = identity_swizzle;
  for (unsigned i = 0; i < 4; ++i)
    if ((mask >> i & 1) == 0) swizzle[i] = Select::none;
  return swizzle_text(swizzle);
}

std::string special_source(std::uint16_t source) {
  for (const auto& special : spelling::special_sources)
    if (special.sel == source) return std::string(special.name);
  for (const auto& constant : spelling::inline_constants)
    if (constant.sel == source) return std::string(constant.name);
  return fmt::format("SEL({})", source);
}

std::string source_text(const AluSource& source, IndexMode mode, const Bundle& bundle) {
  const char channel = channels[source.channel % 4];
  std::string text;
  if (is_register(source.sel)) {
    text = fmt::format("{}.{}", register_name(source.sel, source.relative, mode), channel);
  } else if (const auto constant = kcache_entry(source.sel)) {
    text = fmt::format("KC{}[{}].{}", constant->set, constant->entry, channel);
  } else if (source.sel == sel::literal) {
    const std::uint32_t bits = bundle.literals[source.channel % 4];
    text = fmt::format("(0x{:08X}, {:.9g}f).{}", bits, std::bit_cast<float>(bits), channel);
  } else if (is_parameter(source.sel)) {
    text = fmt::format("Param{}.{}", source.sel - sel::first_parameter, channel);
  } else if (source.sel == sel::previous_vector) {
    text = fmt::format("PV.{}", channel);
  } else {
    text = source.sel == sel::previous_scalar ? "PS" : special_source(source.sel);
  }
  return (source.negate ? "-" : "") + (source.absolute ? "|" + text + "|" : text);
}

std::string destination_text(const AluInstruction& in) {
  if (in.op == AluOp::LDS_IDX_OP) return std::array{"____", "QA", "QAB"}[info(in.lds_op).results];
  if (in.op == AluOp::MOVA_INT) return "A0.x";
  if (!in.write) return "____";
  return fmt::format("{}.{}", register_name(in.gpr, in.relative, in.index_mode),
                     channels[in.channel % 4]);
}

std::string bank_swizzle_text(const AluInstruction& in) {
  if (in.bank_swizzle == 0) return "";
  std::span<const std::string_view> names = spelling::vector_swizzles;
  if (in.unit == trans_unit) names = spelling::trans_swizzles;
  if (in.bank_swizzle >= names.size()) return field("BANK_SWIZZLE", in.bank_swizzle);
  return fmt::format(" {}", names[in.bank_swizzle]);
}

std::string format_text(const Format& format) {
  const FormatLayout shape = layout(format.data);
  std::string text = fmt::format(" FORMAT({})", spelling::format_name(format.data));
  if (shape.elements == 0) return text;
  if (!shape.is_float && format.number != NumberFormat::integer)
    text += format.number == NumberFormat::normalized ? " NUM_FORMAT(NORM)" : " NUM_FORMAT(SCALED)";
  return text + flag(format.is_signed, "FORMAT_COMP(SIGNED)");
}

std::string texture_operands(const FetchInstruction& in) {
  std::string text =
      fmt::format("{}, t{}, s{}", swizzle_text(in.source_swizzle), in.resource, in.sampler);
  std::string unnormalized;
  for (unsigned i = 0; i < 4; ++i)
    if (!in.normalized[i]) unnormalized += "XYZW"[i];
  text += field("INST_MOD", in.gathered_channel);
  if (!unnormalized.empty()) text += fmt::format(" UNNORM({})", unnormalized);
  for (unsigned i = 0; i < 3; ++i)
    if (in.half_texel_offset[i] != 0)
      text += fmt::format(" {}OFFSET({})", "XYZ"[i], in.half_texel_offset[i] / 2.0);
  return text;
}

std::string kcache_text(const CfInstruction& cf) {
  std::string text;
  for (unsigned i = 0; i < cf.kcache.size(); ++i) {
    const KcacheSet& set = cf.kcache[i];
    if (set.mode == KcacheMode::none) continue;
    const unsigned first = set.line * 16, count = set.mode == KcacheMode::lock16 ? 16 : 32;
    text += fmt::format(" KCACHE{}(CB{}:{}-{}{})", i, set.buffer, first, first + count - 1,
                        set.mode == KcacheMode::lock_loop_index ? "+AL" : "");
    text += field("INDEX_MODE", set.index_mode);
  }
  return text;
}

std::string export_text(const CfInstruction& cf) {
  const Export& out = cf.output;
  const std::string name = mnemonic(cf);
  const std::string data = register_name(out.gpr, out.relative);
  const std::string index = out.indexed ? register_name(out.index_gpr, false) : "";
  const std::string burst = field("BRSTCNT", out.burst - 1);
  std::string text;
  if (info(cf.op).kind == CfClass::pixel)
    return fmt::format("{}: PIX{}, {}{}{}", name, out.array_base, data, swizzle_text(out.swizzle),
                       burst);
  if (info(cf.op).kind == CfClass::rat)
    text = fmt::format("{}: RAT({})[{}]", name, out.rat, index);
  else
    text = fmt::format("{}: VEC_PTR[{}{}]", name, out.array_base,
                       out.indexed ? "+" + index + ".x" : "");
  return fmt::format("{}{}, {}{}{}{}{}", text, mask_text(out.mask), data,
                     field("ARRAY_SIZE", out.array_size),
                     field("ELEM_SIZE", out.element_dwords - 1), burst, flag(out.mark, "MARK"));
}

std::string extent_text(const CfInstruction& cf) {
  std::size_t first = cf.fetches.empty() ? 0 : cf.fetches[0].slot, count = cf.fetches.size();
  for (const Bundle& bundle : cf.bundles) {
    if (count == 0 && !bundle.instructions.empty()) first = bundle.instructions[0].slot;
    count += bundle.instructions.size() + literal_slots(bundle.instructions);
  }
  return fmt::format(" ADDR({}) CNT({})", first, count);
}

} // namespace

std::string describe(const AluInstruction& in, const Bundle& bundle) {
  const std::string name = mnemonic(in).append(spelling::scales[unsigned(in.scale) % 4]);
  std::string text =
      fmt::format("{}: {:<11} {}", spelling::units[in.unit % 5], name, destination_text(in));
  for (unsigned i = 0; i < in.source_count(); ++i)
    text += ",  " + source_text(in.sources[i], in.index_mode, bundle);
  if (in.op == AluOp::SET_MODE)
    text += fmt::format(",  F32({}),  F64({})", in.sources[0].sel, in.sources[1].sel);
  return text + field("OFFSET", in.lds_offset) + flag(in.clamp, "CLAMP") + bank_swizzle_text(in) +
         flag(in.update_exec_mask, "UPDATE_EXEC_MASK") + flag(in.update_predicate, "UPDATE_PRED") +
         flag(in.predicate == PredicateSelect::when_set, "PRED_SEL_ONE") +
         flag(in.predicate == PredicateSelect::when_clear, "PRED_SEL_ZERO");
}

std::string describe(const FetchInstruction& in) {
  const std::string start = fmt::format(
      "{} {}{}, ", mnemonic(in), register_name(in.gpr, in.relative), swizzle_text(in.swizzle));
  const std::string source = register_name(in.source_gpr, in.source_relative);
  const std::string index = source + '.' + channels[unsigned(in.source_swizzle[0]) % 4];
  if (in.op == FetchOp::MEM_GDS)
    return start + source + swizzle_text(in.source_swizzle).substr(0, 4) +
           field("UAV_ID", in.counter) + flag(in.uses_counter, "ALLOC_CONSUME") +
           flag(in.broadcasts, "BCAST_FIRST_REQ");
  switch (info(in.op).kind) {
  case FetchClass::texture: return start + source + texture_operands(in);
  case FetchClass::memory:
    return fmt::format("{}VEC_PTR[{}{}]{}{}{}", start, in.array_base, in.indexed ? "+" + index : "",
                       field("ARRAY_SIZE", in.array_size), field("BURST_CNT", in.burst - 1),
                       flag(in.uncached, "UNCACHED"));
  default:
    return fmt::format("{}{}, fc{}{} {}({}){}", start, index, in.resource,
                       in.use_resource_format ? "" : format_text(in.format),
                       in.mega_fetch ? "MEGA" : "MINI", in.mega_fetch_bytes,
                       field("OFFSET", in.offset));
  }
}

std::string describe(const CfInstruction& cf, bool with_extent) {
  std::string text;
  switch (info(cf.op).kind) {
  case CfClass::flow:
    text = mnemonic(cf) + field("POP_CNT", cf.pop_count);
    if (info(cf.op).has_target) text += fmt::format(" ADDR({})", cf.target);
    if (cf.op == CfOp::WAIT_ACK) text += fmt::format(": Outstanding_acks <= {}", cf.target);
    text += field("COND", unsigned(cf.condition)) + field("CF_CONST", cf.constant) +
            field("JUMPTABLE_SEL", cf.jump_table) + field("VALUE", cf.sync.value) +
            field("RESOURCE", cf.sync.resource);
    break;
  case CfClass::alu:
  case CfClass::fetch:
    text = mnemonic(cf) + ":" + (with_extent ? extent_text(cf) : "") + kcache_text(cf);
    break;
  default: text = export_text(cf);
  }
  return text + flag(cf.valid_pixel_mode, "VPM") + flag(!cf.barrier, "NO_BARRIER");
}

Result<std::string> disassemble(const Kernel& kernel) {
  const Result<Code> code = decode(kernel);
  if (!code) return code.error();
  std::string text = fmt::format("; --------  Disassembly of {} --------\n", kernel.name);
  const auto out = std::back_inserter(text);
  unsigned cf_number = 0, number = 0;
  for (const CfInstruction& cf : *code) {
    fmt::format_to(out, "{:02} {}\n", cf_number++, describe(cf));
    for (const Bundle& bundle : cf.bundles) {
      std::string label = std::to_string(number++);
      for (const AluInstruction& in : bundle.instructions)
        fmt::format_to(out, "{:>7}  {}\n", std::exchange(label, ""), describe(in, bundle));
    }
    for (const FetchInstruction& in : cf.fetches)
      fmt::format_to(out, "{:>7}  {}\n", number++, describe(in));
    if (cf.end_of_program) text += "END_OF_PROGRAM\n";
  }
  fmt::format_to(out,
                 "\nSQ_PGM_RESOURCES:NUM_GPRS   = {}\nSQ_PGM_RESOURCES:STACK_SIZE = {}\n"
                 "SQ_LDS_ALLOC:SIZE           = {}\nMaxScratchRegsNeeded        = {}\n"
                 "CodeLen                     = {} ;Bytes\n",
                 kernel.registers, kernel.stack_size, (kernel.lds_bytes + 3) / 4,
                 kernel.scratch_elements, kernel.words.size() * 4);
  return text;
}

} // namespace taiga::isa
