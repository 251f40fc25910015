// Small models written in a test.
#pragma once

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <utility>
#include <vector>

#include "abreast/simulator.h"

namespace abreast::test {

inline Model model_from(const std::string& elements) {
  const std::filesystem::path path =
      std::filesystem::temp_directory_path() / ("abreast-" + std::to_string(getpid()) + ".xml");
  std::ofstream(path) << "<mujoco>" << elements << "</mujoco>";
  const Model model = Model::load(path);
  std::filesystem::remove(path);
  return model;
}

// The first environment's, by rows. Each unit force adds a column of its inverse to qacc.
inline std::vector<double> mass_matrix(Simulator& sim) {
  const std::size_t nv = sim.model().nv();
  const std::span<double> force = sim.field("qfrc_applied").values();
  sim.forward();
  const Field free = sim.field("qacc");
  std::vector<double> matrix;
  for (std::size_t i = 0; i < nv; ++i) {
    force[i] = 1;
    sim.forward();
    force[i] = 0;
    const Field pushed = sim.field("qacc");
    for (std::size_t j = 0; j < nv; ++j) matrix.push_back(pushed.values()[j] - free.values()[j]);
  }
  // Gauss-Jordan inversion in place.
  for (std::size_t k = 0; k < nv; ++k) {
    const double pivot = std::exchange(matrix[k * nv + k], 1);
    for (std::size_t j = 0; j < nv; ++j) matrix[k * nv + j] /= pivot;
    for (std::size_t i = 0; i < nv; ++i) {
      const double factor = i == k ? 0 : std::exchange(matrix[i * nv + k], 0);
      for (std::size_t j = 0; j < nv; ++j) matrix[i * nv + j] -= factor * matrix[k * nv + j];
    }
  }
  return matrix;
}

}  // namespace abreast::test
