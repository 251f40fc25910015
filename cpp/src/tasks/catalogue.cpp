// The tasks by name.
#include <stdexcept>

#include "tasks/gymnasium/common.h"
#include "tasks/seals/seals.h"

namespace abreast {
namespace {

struct Listing {
  TaskEntry entry;
  std::unique_ptr<Task> (*make)(Setup&);
};

std::vector<Listing> listings() {
  using namespace gymnasium;
  return {
      // name, file, frame skip, time limit, reward threshold
      {{"Ant-v5", "ant.xml", 5, 1000, 6000}, make_ant},
      {{"HalfCheetah-v5", "half_cheetah.xml", 5, 1000, 4800}, make_half_cheetah},
      {{"Hopper-v5", "hopper.xml", 4, 1000, 3800}, make_hopper},
      {{"Humanoid-v5", "humanoid.xml", 5, 1000, {}}, make_humanoid},
      {{"HumanoidStandup-v5", "humanoidstandup.xml", 5, 1000, {}}, make_humanoid_standup},
      {{"InvertedDoublePendulum-v5", "inverted_double_pendulum.xml", 5, 1000, 9100},
       make_inverted_double_pendulum},
      {{"InvertedPendulum-v5", "inverted_pendulum.xml", 2, 1000, 950}, make_inverted_pendulum},
      {{"Pusher-v5", "pusher_v5.xml", 5, 100, 0}, make_pusher},
      {{"Reacher-v5", "reacher.xml", 2, 50, -3.75}, make_reacher},
      {{"Swimmer-v5", "swimmer.xml", 4, 1000, 360}, make_swimmer},
      {{"Walker2d-v5", "walker2d_v5.xml", 4, 1000, {}}, make_walker},
      {{"seals/Ant-v1", "ant.xml", 5, 1000, {}}, seals::make_ant},
      {{"seals/HalfCheetah-v1", "half_cheetah.xml", 5, 1000, {}}, seals::make_half_cheetah},
      {{"seals/Hopper-v1", "hopper.xml", 4, 1000, {}}, seals::make_hopper},
      {{"seals/Humanoid-v1", "humanoid.xml", 5, 1000, {}}, seals::make_humanoid},
      {{"seals/Swimmer-v1", "swimmer.xml", 4, 1000, {}}, seals::make_swimmer},
      {{"seals/Walker2d-v1", "walker2d.xml", 4, 1000, {}}, seals::make_walker},
      {{"seals/CartPole-v0", "", 1, 500, {}}, seals::make_cart_pole},
      {{"seals/MountainCar-v0", "", 1, 200, {}}, seals::make_mountain_car},
  };
}

}  // namespace

std::vector<TaskEntry> task_entries() {
  std::vector<TaskEntry> entries;
  for (const Listing& listing : listings()) entries.push_back(listing.entry);
  return entries;
}

std::unique_ptr<Task> make_listed_task(const std::string& name, const ModelData& model,
                                       const TaskSettings& settings) {
  std::string names;
  for (const Listing& listing : listings()) {
    names += " " + listing.entry.name;
    if (listing.entry.name != name) continue;
    Setup setup(listing.entry, model, settings);
    std::unique_ptr<Task> task = listing.make(setup);
    setup.finish();
    task->name = name;
    task->frame_skip = setup.frame_skip;
    return task;
  }
  throw std::invalid_argument("there is no task '" + name + "'; there are" + names);
}

}  // namespace abreast
