taiga_library(taiga_isa SOURCES chip.cpp USES taiga_support)
