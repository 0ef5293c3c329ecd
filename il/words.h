#pragma once

#include "il/scanner.h"

// Each function takes one word from the scanner and gives its meaning, or throws SyntaxError.
namespace taiga::il {

/// Sets the opcode and the controls.
void read_opcode(Scanner& scanner, Instruction& instruction);

/// Whether the word is the name of an opcode, with or without suffixes.
bool is_opcode_word(std::string_view word);

Destination read_destination(Scanner& scanner);

/// AMD does not document swizzles of two or three selectors. Given the mask of a lane-wise
/// instruction that writes as many lanes, they pair in order, as real programs expect.
Source read_source(Scanner& scanner, const Destination* lanewise_destination = nullptr);

/// The bits of an integer or, if it has a decimal point, of a float.
std::uint32_t read_number(Scanner& scanner);

} // namespace taiga::il
