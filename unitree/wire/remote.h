// Unitree's remote control, which reaches us as 40 bytes of the robot's state.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace abreast::unitree {

// The names of the bits of `Remote::buttons`, from the lowest.
inline constexpr std::array<std::string_view, 16> kButtons{
    "R1", "L1", "start", "select", "R2", "L2",    "F1",   "F2",
    "A",  "B",  "X",     "Y",      "up", "right", "down", "left"};

// The button's bit, or zero if there is no such button.
constexpr unsigned button(std::string_view name) {
  for (std::size_t bit = 0; bit < kButtons.size(); ++bit)
    if (kButtons[bit] == name) return 1U << bit;
  return 0;
}

// As it lies in the message. Sticks go from -1 to 1, to the right and upwards.
struct Remote {
  std::array<std::uint8_t, 2> head;
  std::uint16_t buttons;
  float left_x, right_x, right_y, trigger, left_y;
  std::array<std::uint8_t, 16> unused;
};
static_assert(sizeof(Remote) == 40);

}  // namespace abreast::unitree
