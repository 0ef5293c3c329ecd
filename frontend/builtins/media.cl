// cl_amd_media_ops.
#include "il.h"

#define LANEWISE(N, RESULT, NAME, PARAMETERS, ELEMENT)                                             \
  BUILTIN RESULT##N NAME PARAMETERS {                                                              \
    RESULT##N result = 0;                                                                          \
    _Pragma("unroll") for (int i = 0; i < N; ++i) result[i] = NAME ELEMENT;                        \
    return result;                                                                                 \
  }
#define UNARY(N, NAME) LANEWISE(N, float, NAME, (uint##N a), (a[i]))
#define TERNARY(N, NAME) LANEWISE(N, uint, NAME, (uint##N a, uint##N b, uint##N c), (a[i], b[i], c[i]))
#define VECTORS(X, NAME) X(2, NAME) X(3, NAME) X(4, NAME) X(8, NAME) X(16, NAME)

#define UNPACK(BYTE)                                                                               \
  BUILTIN float amd_unpack##BYTE(uint a) { return __il_unpack##BYTE(a); }                          \
  VECTORS(UNARY, amd_unpack##BYTE)
UNPACK(0)
UNPACK(1)
UNPACK(2)
UNPACK(3)

#define INSTRUCTION(NAME, OPCODE)                                                                  \
  BUILTIN uint NAME(uint a, uint b, uint c) { return __il_##OPCODE(a, b, c); }                     \
  VECTORS(TERNARY, NAME)
INSTRUCTION(amd_bitalign, bitalign)
INSTRUCTION(amd_bytealign, bytealign)
INSTRUCTION(amd_lerp, u4lerp)
INSTRUCTION(amd_sad, sad)
INSTRUCTION(amd_sadhi, sadhi)

BUILTIN uint amd_sad4(uint4 a, uint4 b, uint c) { return __il_sad4(a, b, c); }
BUILTIN uint amd_pack(float4 a) { return __il_f_2_u4(a); }
