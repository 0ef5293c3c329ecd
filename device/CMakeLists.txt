taiga_library(taiga_device USES taiga_isa Threads::Threads SOURCES launch.cpp memory.cpp)
