// Drops a rock, which takes the XML parser, Qhull, zlib, the threads and a kernel.
#include <abreast/simulator.h>

#include <cmath>

int main(int /*argc*/, char** argv) {
  const auto model = abreast::Model::from_archive(abreast::Model::load(argv[1]).to_archive());
  abreast::Simulator sim(model, {.num_envs = 64, .num_threads = 2});
  if (sim.step(300) != abreast::Status::kOk) return 1;
  const double height = sim.field("qpos").values()[2];
  return std::abs(height) < 5e-3 ? 0 : 1;
}
