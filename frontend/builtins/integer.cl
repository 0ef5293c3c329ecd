// Integer functions that libclc lacks, or that Evergreen has an instruction for.
#include "il.h"

#define MAD_HI(T) BUILTIN T mad_hi(T a, T b, T c) { return mul_hi(a, b) + c; }
INTEGER_TYPES(ALL_WIDTHS, MAD_HI)

BUILTIN uint mul24(uint a, uint b) { return __il_umul24(a, b); }
BUILTIN uint mad24(uint a, uint b, uint c) { return __il_umad24(a, b, c); }

// Evergreen's 24-bit multiply is unsigned only. Wider operands may give any result.
BUILTIN int mul24(int a, int b) { return (uint)a * b; }
BUILTIN int mad24(int a, int b, int c) { return (uint)a * b + c; }

BUILTIN uint bitselect(uint a, uint b, uint mask) { return __il_bfi(mask, b, a); }
BUILTIN int bitselect(int a, int b, int mask) { return __il_bfi(mask, b, a); }
