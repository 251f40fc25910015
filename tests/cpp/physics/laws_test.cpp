// The engine against mechanics, with no other simulator involved.
#include <numbers>
#include <tuple>

#include "abreast/simulator.h"
#include "check.h"
#include "scene.h"

using namespace abreast;

namespace {

constexpr double kGravity = 9.81;

// It gives the elliptic integral, which libc++ lacks.
double arithmetic_geometric_mean(double a, double b) {
  for (int i = 0; i < 8; ++i) std::tie(a, b) = std::pair((a + b) / 2, std::sqrt(a * b));
  return a;
}
constexpr Precision kPrecisions[] = {Precision::kFloat32, Precision::kFloat64};

Simulator simulate(const std::string& xml, Precision precision) {
  return Simulator(test::model_from(xml), {1, precision, 1});
}

std::span<double> values(Simulator& sim, const char* name) { return sim.field(name).values(); }

// A box on a slope that falls along x, a pyramid's axis. Returns its speed after one second.
double speed_on_slope(double degrees, double friction, const std::string& cone,
                      Precision precision) {
  const double angle = degrees * std::numbers::pi / 180;
  Simulator sim = simulate("<option cone='" + cone + "' gravity='" +
                               std::to_string(kGravity * std::sin(angle)) + " 0 " +
                               std::to_string(-kGravity * std::cos(angle)) +
                               "'/><default><geom friction='" + std::to_string(friction) +
                               "'/></default><worldbody><geom type='plane' size='1 1 1'/><body "
                               "pos='0 0 0.02'><freejoint/>"
                               "<geom type='box' size='0.2 0.2 0.02'/></body></worldbody>",
                           precision);
  sim.step(500);
  return values(sim, "qvel")[0];
}

}  // namespace

TEST_CASE("a pendulum has the period of its length and amplitude") {
  constexpr double kLength = 0.7;
  constexpr double kAmplitude = 1;
  const double period = 2 * std::numbers::pi * std::sqrt(kLength / kGravity) /
                        arithmetic_geometric_mean(1, std::cos(kAmplitude / 2));
  for (const Precision precision : kPrecisions) {
    Simulator sim = simulate(
        "<option integrator='RK4' timestep='0.001'/><worldbody><body><joint axis='0 1 0'/>"
        "<inertial pos='0 0 -0.7' mass='2' diaginertia='1e-9 1e-9 1e-9'/></body></worldbody>",
        precision);
    const std::span<double> angle = values(sim, "qpos");
    angle[0] = kAmplitude;
    // It passes the bottom a quarter of a period after each of its turns.
    const double time = 5.25 * period;
    sim.step(static_cast<long long>(time / 0.001));
    const double crossing = values(sim, "time")[0] - angle[0] / values(sim, "qvel")[0];
    CHECK_NEAR(crossing, time, precision == Precision::kFloat64 ? 1e-7 : 1e-4);
  }
}

TEST_CASE("a tumbling chain keeps its energy and momenta") {
  const std::string limb =
      "<geom type='capsule' size='0.04' fromto='0 0 0 0.3 0.1 0' contype='0'/>";
  const std::string chain =
      "<option integrator='RK4' timestep='0.001' gravity='0 0 0'/><worldbody><body "
      "name='a'><freejoint/>" +
      limb + "<body name='b' pos='0.3 0.1 0'><joint type='ball'/>" + limb +
      "<body name='c' pos='0.3 0.1 0'><joint axis='1 2 3'/><joint type='slide' "
      "stiffness='50'/>" +
      limb +
      "</body></body></body></worldbody><sensor><subtreelinvel body='a'/><subtreeangmom "
      "body='a'/></sensor>";
  for (const Precision precision : kPrecisions) {
    Simulator sim = simulate(chain, precision);
    const std::span<double> qvel = values(sim, "qvel");
    for (std::size_t i = 0; i < qvel.size(); ++i)
      qvel[i] = 2 * std::sin(1.0 + 3 * static_cast<double>(i));
    sim.forward();

    const auto energy = [&] {
      const std::vector<double> mass = test::mass_matrix(sim);
      double twice = 50 * std::pow(values(sim, "qpos").back(), 2);
      for (std::size_t i = 0; i < mass.size(); ++i)
        twice += mass[i] * qvel[i / qvel.size()] * qvel[i % qvel.size()];
      return twice / 2;
    };
    const double energy_before = energy();
    const Field before = sim.field("sensordata");
    sim.step(2000);
    const double tolerance = precision == Precision::kFloat64 ? 1e-7 : 1e-4;
    CHECK_NEAR(energy() / energy_before, 1, tolerance);
    for (int i = 0; i < 6; ++i)
      CHECK_NEAR(values(sim, "sensordata")[i], before.values()[i], tolerance);
  }
}

TEST_CASE("a block holds on a gentle slope and slides down a steep one") {
  const double sliding =
      kGravity * (std::sin(std::numbers::pi / 6) - 0.3 * std::cos(std::numbers::pi / 6));
  for (const Precision precision : kPrecisions) {
    for (const char* cone : {"pyramidal", "elliptic"}) {
      CHECK_NEAR(speed_on_slope(15, 0.5, cone, precision), 0, 0.005);
      CHECK_NEAR(speed_on_slope(30, 0.3, cone, precision), sliding, 0.02 * sliding);
    }
  }
}

TEST_CASE("a collision with friction keeps momentum") {
  for (const Precision precision : kPrecisions) {
    Simulator sim = simulate(
        "<option gravity='0 0 0'/><worldbody><body><freejoint/><geom size='0.1' mass='1'/></body>"
        "<body pos='0.4 0.08 0'><freejoint/><geom type='capsule' size='0.1 0.2' "
        "mass='3'/></body></worldbody>",
        precision);
    const std::span<double> qvel = values(sim, "qvel");
    qvel[0] = 2;
    sim.step(300);
    CHECK(qvel[6] > 0.3);
    CHECK(std::abs(qvel[5]) > 0.1);
    CHECK_NEAR(qvel[0] + 3 * qvel[6], 2, 1e-5);
    CHECK_NEAR(qvel[1] + 3 * qvel[7], 0, 1e-5);
  }
}
