taiga_library(taiga_il
  SOURCES fields.cpp macros.cpp metadata.cpp opcode_word.cpp operand_word.cpp parse.cpp print.cpp
    scanner.cpp validate.cpp
  USES taiga_support)

taiga_tests(il_test SOURCES text_test.cpp USES taiga_il)
