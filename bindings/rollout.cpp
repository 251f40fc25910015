// A rollout's arrays become NumPy views, under the names that its Batch has.
#include "abreast/rollout.h"

#include "rollout.h"

namespace abreast::bindings {

py::object run_policy(Environment& environment, const Policy& policy, long long steps,
                      bool deterministic, const Contiguous<float>& memory) {
  Rollout out;
  Status status{};
  {
    const py::gil_scoped_release released;
    status = roll_out(environment, policy,
                      {steps, deterministic, span_of(memory), python_interrupted}, out);
  }
  if (status == Status::kBadAction) return py::none();
  raise_unless_ok(status);

  const py::ssize_t envs = environment.simulator().num_envs();
  py::dict arrays;
  const auto add = [&](const char* name, const auto& values, const py::dtype& dtype,
                       std::optional<std::size_t> row = {}) {
    std::vector<py::ssize_t> shape{steps, envs};
    if (row) shape.push_back(static_cast<py::ssize_t>(*row));
    if (values) arrays[name] = py::array(dtype, shape, values.get(), keeper(values));
  };
  const py::dtype narrow = py::dtype::of<float>();
  const py::dtype wide = py::dtype::of<double>();
  const py::dtype& observed = environment.options().float32_observations ? narrow : wide;
  add("obs", out.observation, observed, environment.observation_size());
  add("final_obs", out.final_observation, observed, environment.observation_size());
  add("critic_obs", out.critic_observation, observed, environment.critic_size());
  add("final_critic_obs", out.final_critic_observation, observed, environment.critic_size());
  add("sample", out.sample, narrow, policy.action_size());
  add("log_prob", out.log_probability, narrow);
  add("action", out.action, narrow, policy.action_size());
  add("reward", out.reward, wide);
  add("terminated", out.terminated, py::dtype::of<bool>());
  add("truncated", out.truncated, py::dtype::of<bool>());
  if (policy.memory_size() > 0) add("memory", out.memory, narrow, policy.memory_size());

  std::size_t info_size = 0;
  py::dict info_shapes;
  for (const InfoField& field : environment.info_fields()) {
    info_shapes[py::str(field.name)] = py::tuple(py::cast(field.shape));
    info_size += element_count(field.shape);
  }
  add("info", out.info, wide, info_size);
  return py::make_tuple(arrays, info_shapes);
}

}  // namespace abreast::bindings
