// A DDS domain on one network interface, and the ends of its topics.
#pragma once

#include <string>

#include "wire/messages.h"

namespace abreast::unitree {

// The interface that reaches only this machine, such as "lo".
std::string loopback_interface();

// It must outlive its readers and writers, which it deletes.
class Bus {
 public:
  // On loopback it uses no multicast. Throws std::invalid_argument if the interface is unusable.
  Bus(const std::string& interface, dds_domainid_t domain);
  Bus(const Bus&) = delete;
  Bus& operator=(const Bus&) = delete;
  ~Bus();

  // It keeps the latest message, and gets none of this bus's own.
  dds_entity_t add_reader(const char* topic, const dds_topic_descriptor_t* type) const;
  dds_entity_t add_writer(const char* topic, const dds_topic_descriptor_t* type) const;
  // Something to wait on until the reader has a message.
  dds_entity_t add_waitset(dds_entity_t reader) const;

 private:
  dds_entity_t domain_, participant_;
};

template <class Content>
class Reader {
 public:
  Reader(const Bus& bus, const Codec<Content>& codec)
      : codec_(codec),
        reader_(bus.add_reader(codec.topic, codec.type)),
        waitset_(bus.add_waitset(reader_)) {}

  // Waits up to this many seconds for a message.
  Received take(Content& content, double patience = 0) const {
    if (patience > 0)
      dds_waitset_wait(waitset_, nullptr, 0, static_cast<dds_duration_t>(patience * 1e9));
    return codec_.take(reader_, content);
  }

 private:
  Codec<Content> codec_;
  dds_entity_t reader_, waitset_;
};

template <class Content>
class Writer {
 public:
  Writer(const Bus& bus, const Codec<Content>& codec)
      : codec_(codec), writer_(bus.add_writer(codec.topic, codec.type)) {}

  void write(const Content& content) const { codec_.write(writer_, content); }

 private:
  Codec<Content> codec_;
  dds_entity_t writer_;
};

}  // namespace abreast::unitree
