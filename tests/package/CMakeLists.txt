# A game's build. It makes a program of core.c, and one for each of ADAPTERS.
cmake_minimum_required(VERSION 3.16)
project(outside C)

set(WANTED 0.2 CACHE STRING "The version to ask for")
find_package(eventbus ${WANTED} CONFIG REQUIRED COMPONENTS ${ADAPTERS})
# A project may ask from several of its files.
find_package(eventbus CONFIG REQUIRED)

add_executable(eventbus core.c)
target_link_libraries(eventbus PRIVATE eventbus::eventbus)

foreach(adapter IN LISTS ADAPTERS)
  add_executable(eventbus-${adapter} ${adapter}.c)
  target_link_libraries(eventbus-${adapter} PRIVATE eventbus::${adapter})
endforeach()
