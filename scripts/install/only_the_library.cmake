# Read just after llama.cpp's project() line. llama-cpp-python forces on llama.cpp's "common" library, which
# takes much of the compile time, and which neither it nor Psyche loads.
set(LLAMA_BUILD_COMMON OFF CACHE BOOL "" FORCE)
