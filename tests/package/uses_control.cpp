// Uses the control module, and a kernel whose check for NaN must survive this project's flags.
#include <abreast/control.h>
#include <abreast/running_moments.h>

#include <array>
#include <cstdlib>

int main() {
  abreast::ControlSettings settings;
  settings.joints = {{"knee", 0, 1, 40, 2, 10, 5, -1, 1}};
  settings.terms = {{"joint_positions", 1, 3, 2}};
  if (abreast::Observer(settings).size() != 2) return 1;

  abreast::RunningMoments moments(1);
  if (!moments.update(std::array{1.0, 3.0})) return 1;
  if (moments.update(std::array{std::strtod("nan", nullptr)})) return 1;
  return moments.mean()[0] == 2 ? 0 : 1;
}
