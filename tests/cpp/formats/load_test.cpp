#include <algorithm>
#include <random>

#include "abreast/model.h"
#include "check.h"
#include "formats/archive.h"

using namespace abreast;

namespace {

Path samples() { return Path(ABREAST_TEST_MODELS) / "formats"; }

// Loads the sample many times, each with the value of one attribute copied into another.
void load_damaged_copies(const char* name) {
  const ModelFiles sample = read_archive(Model::load(samples() / name).to_archive());
  std::mt19937 random(1);  // NOLINT(*-random-generator-seed): failures must repeat
  int loaded = 0;
  int refused = 0;
  for (int trial = 0; trial < 400; ++trial) {
    ModelFiles files = sample;
    std::string& text = files.contents.at(files.main);
    const auto next_value = [&] { return text.find("=\"", random() % (text.size() - 300)) + 2; };
    const std::size_t from = next_value();
    const std::size_t to = next_value();
    text.replace(to, text.find('"', to) - to, text.substr(from, text.find('"', from) - from));
    try {
      const Model model = Model::from_archive(write_archive(files));
      CHECK(std::ranges::all_of(model.qpos0(), [](double value) { return std::isfinite(value); }));
      ++loaded;
    } catch (const ModelError& error) {
      CHECK(std::string_view(error.what()).starts_with(name));
      ++refused;
    }
  }
  CHECK(loaded > 10);
  CHECK(refused > 10);
}

}  // namespace

TEST_CASE("an archive gives the same model with the same options") {
  const Model model = Model::load(samples() / "arm.urdf", {true, true, true, {}});
  const Model copy = Model::from_archive(model.to_archive());
  CHECK(copy.nq() == 11);
  CHECK(detail::fields(copy) == detail::fields(model));
  CHECK(copy.to_mjcf() == model.to_mjcf());
}

TEST_CASE("a wrong value anywhere gives a model or an error with its place") {
  load_damaged_copies("every_feature.xml");
  load_damaged_copies("arm.urdf");
}
