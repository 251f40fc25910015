#include "driver/reporter.h"

#include <chrono>
#include <cstdio>
#include <stdexcept>

namespace abreast::unitree {

Reporter::Reporter(Supervisor& supervisor, const std::string& log_path) : supervisor_(supervisor) {
  if (!log_path.empty()) {
    log_.open(log_path, std::ios::binary);
    if (!log_) throw std::invalid_argument("cannot write " + log_path);
  }
  thread_ = std::thread([this] {
    for (; !done_; std::this_thread::sleep_for(std::chrono::milliseconds(20))) report();
    report();
  });
}

Reporter::~Reporter() {
  done_ = true;
  thread_.join();
}

void Reporter::note() noexcept {
  const Status status{supervisor_.mode(), supervisor_.fault(), supervisor_.culprit(),
                      supervisor_.policy(), supervisor_.ready()};
  const bool is_news = noted_ == 0 || status != changes_[(noted_ - 1) % changes_.size()];
  if (!is_news || noted_ - printed_ == changes_.size()) return;
  changes_[noted_ % changes_.size()] = status;
  ++noted_;
}

void Reporter::report() {
  using Mode = Supervisor::Mode;
  if (log_.is_open()) supervisor_.write_log(log_);
  if (log_.is_open() && !log_) {
    std::fputs("the log cannot be written, so it ends here\n", stderr);
    log_.close();
  }
  for (; printed_ < noted_; ++printed_) {
    const Status& status = changes_[printed_ % changes_.size()];
    std::string line = describe(status.mode);
    if (status.mode == Mode::kPassive) line += ": press start to stand";
    if (status.mode == Mode::kStanding && status.ready) line += ": press A to run policy";
    if (status.mode == Mode::kPolicy || status.ready)
      line.append(" ").append(std::to_string(status.policy));
    if (status.mode == Mode::kDamping) line += std::string(": ") + describe(status.fault);
    if (*status.culprit != '\0') line += std::string(" (") + status.culprit + ")";
    std::puts(line.c_str());
    std::fflush(stdout);
  }
}

}  // namespace abreast::unitree
