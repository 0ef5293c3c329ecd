#pragma once

#include "isa/code.h"

// The bit layout of every instruction format, apart from opcodes and addresses. Each is written
// once, over an `io` that the encoder, the decoder and the assembler each supply:
//   io(name, member, word, lowest bit, width, bias), where the field holds the member less the
//   bias.
namespace taiga::isa::fields {

struct Field {
  unsigned word, low, width;
};

inline constexpr Field cf_is_alu{1, 29, 1}, cf_opcode{1, 22, 8}, cf_address{0, 0, 24};
inline constexpr Field cf_count{1, 10, 6};
inline constexpr Field clause_opcode{1, 26, 4}, clause_address{0, 0, 22}, clause_count{1, 18, 7};
inline constexpr Field rat_opcode{0, 4, 6};
inline constexpr Field alu_is_op3{1, 15, 3}, op2_opcode{1, 7, 11}, op3_opcode{1, 13, 5};
inline constexpr Field alu_last{0, 31, 1}, lds_opcode{1, 21, 6};
inline constexpr Field fetch_opcode{0, 0, 5}, memory_opcode{0, 8, 3}, gds_opcode{1, 9, 6};
/// Relative addressing of either register.
inline constexpr Field gds_extras[] = {{0, 18, 2}, {1, 7, 2}};
/// IDX_OFFSET is scattered; these are its bits from the lowest up.
inline constexpr Field lds_offset_bits[] = {{1, 27, 1}, {1, 12, 1}, {1, 28, 1},
                                            {1, 31, 1}, {0, 12, 1}, {0, 25, 1}};
inline constexpr unsigned alu_extended_opcode = 12, memory_fetch_opcode = 2;

/// A field's name, for one that is repeated: "SRC" "1" "_SEL".
struct Name {
  std::string_view stem, index, suffix;

  constexpr Name(const char* whole) : stem(whole) {}
  constexpr Name(std::string_view stem, std::string_view indices, unsigned which,
                 std::string_view suffix = {})
      : stem(stem), index(indices.substr(which, 1)), suffix(suffix) {}
};
inline constexpr std::string_view digits = "0123", axes = "XYZW";

/// Sets 0 and 1 in a CF_ALU word, or sets 2 and 3 in its extension.
void kcache_pair(auto& io, auto& cf, unsigned first) {
  for (unsigned i = 0; i < 2; ++i) {
    auto& set = cf.kcache[first + i];
    io(Name{"KCACHE_BANK", digits, first + i}, set.buffer, 0, 22 + 4 * i, 4);
    io(Name{"KCACHE_MODE", digits, first + i}, set.mode, i, i == 0 ? 30 : 0, 2);
    io(Name{"KCACHE_ADDR", digits, first + i}, set.line, 1, 2 + 8 * i, 8);
  }
}

void alu_extension(auto& io, auto& cf) {
  for (unsigned set = 0; set < 4; ++set)
    io(Name{"KCACHE_INDEX_MODE", digits, set}, cf.kcache[set].index_mode, 0, 4 + 2 * set, 2);
  kcache_pair(io, cf, 2);
  io("BARRIER", cf.barrier, 1, 31, 1);
}

void output(auto& io, auto& out, CfClass kind) {
  if (kind == CfClass::rat) {
    io("RAT_ID", out.rat, 0, 0, 4);
    io("RAT_INDEX_MODE", out.rat_index_mode, 0, 11, 2);
  } else {
    io("ARRAY_BASE", out.array_base, 0, 0, 13);
  }
  io("INDEXED", out.indexed, 0, 13, 1);
  io("ACK", out.acknowledge, 0, 14, 1);
  io("RW_GPR", out.gpr, 0, 15, 7);
  io("RW_REL", out.relative, 0, 22, 1);
  io("INDEX_GPR", out.index_gpr, 0, 23, 7);
  io("ELEM_SIZE", out.element_dwords, 0, 30, 2, 1);
  if (kind == CfClass::pixel) {
    for (unsigned i = 0; i < 4; ++i)
      io(Name{"SEL_", axes, i}, out.swizzle[i], 1, 3 * i, 3);
  } else {
    io("ARRAY_SIZE", out.array_size, 1, 0, 12);
    io("COMP_MASK", out.mask, 1, 12, 4);
  }
  io("BRSTCNT", out.burst, 1, 16, 4, 1);
  io("MARK", out.mark, 1, 30, 1);
}

/// This takes the place of the address.
void wave_sync(auto& io, auto& sync) {
  io("VALUE", sync.value, 0, 0, 10);
  io("RESOURCE", sync.resource, 0, 16, 5);
  io("SIGN", sync.is_signed, 0, 25, 1);
  io("VAL_INDEX_MODE", sync.value_index_mode, 0, 26, 2);
  io("RSRC_INDEX_MODE", sync.resource_index_mode, 0, 28, 2);
  io("GWS_OPCODE", sync.operation, 0, 30, 2);
}

inline bool has_address(const CfInstruction& cf) { return cf.op != CfOp::GLOBAL_WAVE_SYNC; }

void control_flow(auto& io, auto& cf) {
  const CfOpInfo& op = info(cf.op);
  io("BARRIER", cf.barrier, 1, 31, 1);
  if (!op.is_export()) io("WHOLE_QUAD", cf.whole_quad_mode, 1, 30, 1);
  if (op.kind == CfClass::alu) {
    io("ALT_CONST", cf.alternate_constants, 1, 25, 1);
    return kcache_pair(io, cf, 0);
  }
  io("VPM", cf.valid_pixel_mode, 1, 20, 1);
  io("EOP", cf.end_of_program, 1, 21, 1);
  if (op.is_export()) return output(io, cf.output, op.kind);
  io("POP_CNT", cf.pop_count, 1, 0, 3);
  io("CF_CONST", cf.constant, 1, 3, 5);
  io("COND", cf.condition, 1, 8, 2);
  if (has_address(cf))
    io("JUMPTABLE_SEL", cf.jump_table, 0, 24, 3);
  else
    wave_sync(io, cf.sync);
  if (op.kind == CfClass::flow) io("COUNT", cf.count, cf_count.word, cf_count.low, cf_count.width);
}

void alu(auto& io, auto& in) {
  const bool lds = in.op == AluOp::LDS_IDX_OP;
  const bool op3 = info(in.op).encoding == AluEncoding::op3;
  for (unsigned i = 0; i < (op3 ? 3 : 2); ++i) {
    const unsigned word = i / 2, low = i % 2 * 13;
    io(Name{"SRC", digits, i, "_SEL"}, in.sources[i].sel, word, low, 9);
    io(Name{"SRC", digits, i, "_REL"}, in.sources[i].relative, word, low + 9, 1);
    io(Name{"SRC", digits, i, "_CHAN"}, in.sources[i].channel, word, low + 10, 2);
    if (!lds) io(Name{"SRC", digits, i, "_NEG"}, in.sources[i].negate, word, low + 12, 1);
    if (!op3) io(Name{"SRC", digits, i, "_ABS"}, in.sources[i].absolute, 1, i, 1);
  }
  io("INDEX_MODE", in.index_mode, 0, 26, 3);
  io("PRED_SEL", in.predicate, 0, 29, 2);
  io("BANK_SWIZZLE", in.bank_swizzle, 1, 18, 3);
  io("DST_CHAN", in.channel, 1, 29, 2);
  if (lds) return;
  io("DST_GPR", in.gpr, 1, 21, 7);
  io("DST_REL", in.relative, 1, 28, 1);
  io("CLAMP", in.clamp, 1, 31, 1);
  if (op3) return;
  io("UPDATE_EXEC_MASK", in.update_exec_mask, 1, 2, 1);
  io("UPDATE_PRED", in.update_predicate, 1, 3, 1);
  io("WRITE_MASK", in.write, 1, 4, 1);
  io("OMOD", in.scale, 1, 5, 2);
}

void texture_fetch(auto& io, auto& in) {
  io("INST_MOD", in.gathered_channel, 0, 5, 2);
  io("RESOURCE_ID", in.resource, 0, 8, 8);
  io("ALT_CONST", in.alternate_constants, 0, 24, 1);
  io("RESOURCE_INDEX_MODE", in.resource_index_mode, 0, 25, 2);
  io("SAMPLER_INDEX_MODE", in.sampler_index_mode, 0, 27, 2);
  io("LOD_BIAS", in.lod_bias, 1, 21, 7);
  for (unsigned i = 0; i < 4; ++i) {
    io(Name{"COORD_TYPE_", axes, i}, in.normalized[i], 1, 28 + i, 1);
    io(Name{"SRC_SEL_", axes, i}, in.source_swizzle[i], 2, 20 + 3 * i, 3);
  }
  for (unsigned i = 0; i < 3; ++i)
    io(Name{"OFFSET_", axes, i}, in.half_texel_offset[i], 2, 5 * i, 5);
  io("SAMPLER_ID", in.sampler, 2, 15, 5);
}

void gds_operation(auto& io, auto& in) {
  io("SRC_GPR", in.source_gpr, 0, 11, 7);
  for (unsigned i = 0; i < 3; ++i)
    io(Name{"SRC_SEL_", axes, i}, in.source_swizzle[i], 0, 20 + 3 * i, 3);
  io("DST_GPR", in.gpr, 1, 0, 7);
  io("OFFSET", in.gds_offset, 1, 16, 7);
  io("UAV_INDEX_MODE", in.resource_index_mode, 1, 24, 2);
  io("UAV_ID", in.counter, 1, 26, 4);
  io("ALLOC_CONSUME", in.uses_counter, 1, 30, 1);
  io("BCAST_FIRST_REQ", in.broadcasts, 1, 31, 1);
  for (unsigned i = 0; i < 4; ++i)
    io(Name{"DST_SEL_", axes, i}, in.swizzle[i], 2, 3 * i, 3);
}

void fetch(auto& io, auto& in) {
  if (in.op == FetchOp::MEM_GDS) return gds_operation(io, in);
  io("WHOLE_QUAD", in.whole_quad, 0, 7, 1);
  io("SRC_GPR", in.source_gpr, 0, 16, 7);
  io("SRC_REL", in.source_relative, 0, 23, 1);
  io("DST_GPR", in.gpr, 1, 0, 7);
  io("DST_REL", in.relative, 1, 7, 1);
  for (unsigned i = 0; i < 4; ++i)
    io(Name{"DST_SEL_", axes, i}, in.swizzle[i], 1, 9 + 3 * i, 3);
  if (info(in.op).kind == FetchClass::texture) return texture_fetch(io, in);
  io("SRC_SEL_X", in.source_swizzle[0], 0, 24, 2);
  io("DATA_FORMAT", in.format.data, 1, 22, 6);
  io("NUM_FORMAT_ALL", in.format.number, 1, 28, 2);
  io("FORMAT_COMP_ALL", in.format.is_signed, 1, 30, 1);
  io("SRF_MODE_ALL", in.no_zero_snorm, 1, 31, 1);
  io("ENDIAN_SWAP", in.endian_swap, 2, 16, 2);
  if (info(in.op).kind == FetchClass::memory) {
    io("ELEM_SIZE", in.element_dwords, 0, 5, 2, 1);
    io("UNCACHED", in.uncached, 0, 11, 1);
    io("INDEXED", in.indexed, 0, 12, 1);
    io("BURST_CNT", in.burst, 0, 26, 4, 1);
    io("ARRAY_BASE", in.array_base, 2, 0, 13);
    io("ARRAY_SIZE", in.array_size, 2, 20, 12);
    return;
  }
  io("FETCH_TYPE", in.fetch_type, 0, 5, 2);
  io("BUFFER_ID", in.resource, 0, 8, 8);
  io("MEGA_FETCH_COUNT", in.mega_fetch_bytes, 0, 26, 6, 1);
  io("USE_CONST_FIELDS", in.use_resource_format, 1, 21, 1);
  io("OFFSET", in.offset, 2, 0, 16);
  io("NO_STRIDE", in.no_stride, 2, 18, 1);
  io("MEGA_FETCH", in.mega_fetch, 2, 19, 1);
  io("ALT_CONST", in.alternate_constants, 2, 20, 1);
  io("BUFFER_INDEX_MODE", in.resource_index_mode, 2, 21, 2);
}

} // namespace taiga::isa::fields
