cmake_minimum_required(VERSION 3.16)
project(outside C)

find_package(PkgConfig REQUIRED)
pkg_check_modules(eventbus REQUIRED IMPORTED_TARGET eventbus)

add_executable(core core.c)
target_link_libraries(core PRIVATE PkgConfig::eventbus)
