# Makes up for what Zig's linker for macOS lacks. macos.cmake has this read after project().

# It crashes on -bundle. Python loads a shared library just as well.
set(CMAKE_SHARED_MODULE_CREATE_C_FLAGS -shared)

# It knows only libSystem, so this describes the part of macOS's libiconv that the program calls.
file(CONFIGURE OUTPUT ${CMAKE_BINARY_DIR}/system/libiconv.tbd CONTENT [[
--- !tapi-tbd
tbd-version: 4
targets: [ x86_64-macos, arm64-macos ]
install-name: '/usr/lib/libiconv.2.dylib'
current-version: 7
compatibility-version: 7
exports:
  - targets: [ x86_64-macos, arm64-macos ]
    symbols: [ _iconv, _iconv_close, _iconv_open ]
...
]])
link_directories(${CMAKE_BINARY_DIR}/system)
