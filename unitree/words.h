// The words of a command line, taken one at a time.
#pragma once

#include <cmath>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <vector>

namespace abreast::unitree {

class Words {
 public:
  explicit Words(std::vector<std::string> words) : words_(std::move(words)) {}

  bool empty() const { return next_ == words_.size(); }
  // The word that the next values belong to.
  std::string keyword() { return keyword_ = words_.at(next_++); }

  std::string text() {
    if (empty()) throw std::invalid_argument(keyword_ + " lacks a value");
    return words_[next_++];
  }

  double number(double least = -kLargest, double most = kLargest) {
    const double value = any_number();
    if (!(value >= least && value <= most))
      throw std::invalid_argument(keyword_ + " cannot be " + words_[next_ - 1]);
    return value;
  }

  // NaN and infinity too.
  double any_number() {
    const std::string word = text();
    char* end = nullptr;
    const double value = std::strtod(word.c_str(), &end);
    if (word.empty() || *end != '\0')
      throw std::invalid_argument(keyword_ + " needs a number, not '" + word + "'");
    return value;
  }

  // DDS derives its ports from the domain, and has none beyond this one.
  unsigned domain() {
    const double value = number(0, 232);
    if (value != std::floor(value)) throw std::invalid_argument(keyword_ + " needs a whole number");
    return static_cast<unsigned>(value);
  }

 private:
  static constexpr double kLargest = 1e6;

  std::vector<std::string> words_;
  std::string keyword_;
  std::size_t next_ = 0;
};

}  // namespace abreast::unitree
