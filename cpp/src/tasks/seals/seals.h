// The fixed-horizon tasks of the seals suite (Gleave, Freire, Wang and Toyer, 2020).
#pragma once

#include "tasks/setup.h"

namespace abreast::seals {

std::unique_ptr<Task> make_ant(Setup& setup);
std::unique_ptr<Task> make_half_cheetah(Setup& setup);
std::unique_ptr<Task> make_hopper(Setup& setup);
std::unique_ptr<Task> make_humanoid(Setup& setup);
std::unique_ptr<Task> make_swimmer(Setup& setup);
std::unique_ptr<Task> make_walker(Setup& setup);

// These have equations of their own. Their model only gives them a qpos and a qvel.
std::unique_ptr<Task> make_cart_pole(Setup& setup);
std::unique_ptr<Task> make_mountain_car(Setup& setup);

}  // namespace abreast::seals
