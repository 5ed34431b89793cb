# With Striate installed: cmake -S examples/host -B /tmp/frames && cmake --build /tmp/frames
cmake_minimum_required(VERSION 3.13)
project(frames C)

find_package(striate 0.1 REQUIRED)
add_executable(frames frames.c)
target_link_libraries(frames PRIVATE striate::striate)
