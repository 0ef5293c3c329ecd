#pragma once

#include "il/program.h"

// How registers and suffixes are written, for the parser and the printer alike. Lists of
// arguments are in the order of their enumerations.
namespace taiga::il::spelling {

struct RegisterName {
  std::string_view text;
  RegisterKind kind;
  bool numbered = false;
  bool indexed = false;
  bool writable = false;
  bool compute_only = false;
};

/// The first name of each kind is the one printed.
inline constexpr RegisterName registers[] = {
    {"r", RegisterKind::temp, true, false, true},
    {"l", RegisterKind::literal, true},
    {"cb", RegisterKind::constant_buffer, true, true},
    {"x", RegisterKind::indexed_temp, true, true, true},
    {"g", RegisterKind::global, false, true, true},
    {"sr", RegisterKind::shared, true, false, true},
    {"o", RegisterKind::output, true, false, true},
    {"v", RegisterKind::input, true},
    {"vWinCoord", RegisterKind::window_position, true},
    {"mem", RegisterKind::memory, false, false, true},
    {"in", RegisterKind::macro_input, true, false, true},
    {"out", RegisterKind::macro_output, true, false, true},
    {"icb", RegisterKind::immediate_buffer, false, true},
    {"Tmr", RegisterKind::timer},
    {"b", RegisterKind::bool_constant, true},
    {"i", RegisterKind::int_constant, true},
    {"c", RegisterKind::float_constant, true},
    {"vObjIndex", RegisterKind::object_index},
    {.text = "vTidInGrp", .kind = RegisterKind::id_in_group, .compute_only = true},
    {.text = "vTidInGrpFlat", .kind = RegisterKind::flat_id_in_group, .compute_only = true},
    {.text = "vThreadGrpId", .kind = RegisterKind::group_id, .compute_only = true},
    {.text = "vThreadGrpIdFlat", .kind = RegisterKind::flat_group_id, .compute_only = true},
    {.text = "vAbsTid", .kind = RegisterKind::absolute_id, .compute_only = true},
    {.text = "vAbsTidFlat", .kind = RegisterKind::flat_absolute_id, .compute_only = true},
    {.text = "vTid", .kind = RegisterKind::flat_id_in_group, .compute_only = true},
    {.text = "vTGroupid", .kind = RegisterKind::flat_group_id, .compute_only = true},
    {.text = "vaTid", .kind = RegisterKind::flat_absolute_id, .compute_only = true},
    {"vObjectIndex", RegisterKind::object_index},
    {"oC", RegisterKind::output, true, false, true},
};

constexpr const RegisterName& name_of(RegisterKind kind) {
  return registers[static_cast<unsigned>(kind)];
}

struct FlagName {
  std::string_view text;
  OpcodeInfo::Suffix family;
  Controls::Flag flag;
};

inline constexpr FlagName flags[] = {
    {"ieee", OpcodeInfo::ieee, Controls::ieee},
    {"sat", OpcodeInfo::result, Controls::saturate},
    {"cached", OpcodeInfo::cached, Controls::cached},
    {"arena", OpcodeInfo::arena, Controls::arena},
    {"uint", OpcodeInfo::as_uint, Controls::as_uint},
    {"nrm4", OpcodeInfo::components, Controls::four_components},
    {"normalize", OpcodeInfo::normalize, Controls::normalize},
    {"uav", OpcodeInfo::of_uav, Controls::of_uav},
    {"ext", OpcodeInfo::indexable, Controls::indexed},
    {"centered", OpcodeInfo::origin, Controls::centered},
    {"invert", OpcodeInfo::origin, Controls::invert},
    {"fine", OpcodeInfo::fine, Controls::fine},
    {"neighborExch", OpcodeInfo::owner_lds, Controls::neighbor_exchange},
    {"threads", OpcodeInfo::fence, Controls::fence_threads},
    {"lds", OpcodeInfo::fence, Controls::fence_lds},
    {"memory", OpcodeInfo::fence, Controls::fence_memory},
    {"sr", OpcodeInfo::fence, Controls::fence_shared},
    {"gds", OpcodeInfo::fence, Controls::fence_gds},
    {"mem_read_only", OpcodeInfo::fence, Controls::fence_read_only},
    {"mem_write_only", OpcodeInfo::fence, Controls::fence_write_only},
};

inline constexpr std::string_view selectors = "xyzw01";
inline constexpr std::string_view scales[] = {"d8", "d4", "d2", "", "x2", "x4", "x8"};
inline constexpr int unit_scale = 3;
inline constexpr std::string_view relations[] = {"eq", "ne", "gt", "ge", "lt", "le"};
inline constexpr std::string_view zero_ops[] = {"fltmax", "zero", "infinity", "inf_else_max"};
inline constexpr std::string_view matrices[] = {"4x4", "4x3", "3x4", "3x3", "3x2"};
inline constexpr std::string_view sizes[] = {"dword", "byte", "short"};
inline constexpr std::string_view texture_types[] = {"1d",      "2d",      "3d",
                                                     "1darray", "2darray", "buffer"};
inline constexpr std::string_view formats[] = {"unknown", "float", "sint", "uint",
                                               "unorm",   "snorm", "srgb", "mixed"};
inline constexpr std::string_view coordinates[] = {"unknown", "normalized", "unnormalized"};
inline constexpr std::string_view filters[] = {"unknown", "point", "linear"};
inline constexpr std::string_view noise_types[] = {"perlin1d", "perlin2d", "perlin3d", "perlin4d"};

} // namespace taiga::il::spelling
