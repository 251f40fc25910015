// Loads a robot from files in memory, so that no path in an input reaches the disk.
#pragma once

#include <algorithm>
#include <cmath>

#include "abreast/simulator.h"
#include "formats/archive.h"
#include "fuzz.h"
#include "model/data.h"

namespace abreast::fuzz {

inline void add_file(ModelFiles& files, const Path& path, std::string_view bytes) {
  files.present.insert(path);
  files.contents[path] = bytes;
}

// Beside the robot's file is a mesh, m.obj.
inline ModelFiles robot_files(const Path& main, std::string_view text) {
  ModelFiles files{main, {}, {}, {}};
  add_file(files, main, text);
  add_file(files, main.parent_path() / "m.obj",
           "v 0 0 0\nv .1 0 0\nv 0 .2 0\nv 0 0 .3\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 3 1 4\n");
  return files;
}

// A reader that lets a bad model through shows when the model is stepped.
inline void load_and_step(const std::string& archive) {
  accepts([&] {
    const Model model = Model::from_archive(archive);
    const auto finite = [](double value) { return std::isfinite(value); };
    require(std::ranges::all_of(model.qpos0(), finite), "qpos0 is finite");
    constexpr int kQuickSize = 60;
    if (model.nv() > kQuickSize || model.data().geoms.size() > kQuickSize) return;
    Simulator simulator(model, {1, Precision::kFloat32, 1});
    if (!model.data().keyframes.empty()) simulator.reset({}, 0);
    simulator.step();
    simulator.field("sensordata");
    require(simulator.field("status").values<int>()[0] != 0 ||
                std::ranges::all_of(simulator.field("qpos").values(), finite),
            "a healthy state is finite");
  });
}

}  // namespace abreast::fuzz
