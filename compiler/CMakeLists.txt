taiga_library(taiga_compiler
  SOURCES cache.cpp compiler.cpp extensions.cpp options.cpp process.cpp protocol.cpp
  USES taiga_isa taiga_support)
