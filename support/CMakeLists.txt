taiga_library(taiga_support SOURCES files.cpp settings.cpp text.cpp USES fmt::fmt ${CMAKE_DL_LIBS})
