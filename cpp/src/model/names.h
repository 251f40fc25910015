// Finds a model's elements by name.
#pragma once

#include <map>
#include <string>
#include <utility>

#include "model/source.h"

namespace abreast {

// The elements of one kind, numbered in the order in which they are added.
class Names {
 public:
  explicit Names(std::string kind) : kind_(std::move(kind)) {}

  template <class Specs>
  Names(std::string kind, const Specs& specs) : kind_(std::move(kind)) {
    for (const auto& spec : specs) add(spec.name, spec.source);
  }

  // Fails if the name is taken. Any number of elements may have none.
  void add(const std::string& name, const Source& source) {
    const int index = count_++;
    if (name.empty()) return;
    const auto [entry, added] = entries_.try_emplace(name, index, source);
    if (added) return;
    const Source& first = entry->second.second;
    source.fail("duplicate name: " + first.file + ":" + std::to_string(first.line) +
                " already has a " + kind_ + " called " + quote(name) + "; rename one of them");
  }

  // Fails at `user` if there is none.
  int find(const std::string& name, const Source& user) const {
    if (const auto entry = entries_.find(name); entry != entries_.end()) return entry->second.first;
    Suggestion suggestion(name);
    for (const auto& entry : entries_) suggestion.offer(entry.first);
    user.fail("there is no " + kind_ + " called " + quote(name) + suggestion.text());
  }

 private:
  std::string kind_;
  int count_ = 0;
  std::map<std::string, std::pair<int, Source>> entries_;
};

}  // namespace abreast
