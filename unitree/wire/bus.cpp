#include "wire/bus.h"

#include <ifaddrs.h>
#include <net/if.h>

#include <map>
#include <memory>
#include <stdexcept>

namespace abreast::unitree {
namespace {

dds_entity_t checked(dds_entity_t result, const std::string& aim) {
  if (result < 0) throw std::runtime_error("DDS cannot " + aim + ": " + dds_strretcode(result));
  return result;
}

// Those that are up and have an IPv4 address, and whether each is loopback.
std::map<std::string, bool> usable_interfaces() {
  std::map<std::string, bool> found;
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) throw std::runtime_error("cannot list the network interfaces");
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(first, freeifaddrs);
  for (const ifaddrs* entry = first; entry; entry = entry->ifa_next) {
    if (entry->ifa_addr && entry->ifa_addr->sa_family == AF_INET && (entry->ifa_flags & IFF_UP))
      found[entry->ifa_name] = (entry->ifa_flags & IFF_LOOPBACK) != 0;
  }
  return found;
}

// This takes the place of CYCLONEDDS_URI, so no setting elsewhere can choose another interface.
std::string configuration(const std::string& interface) {
  const std::map<std::string, bool> interfaces = usable_interfaces();
  if (!interfaces.contains(interface)) {
    std::string names;
    for (const auto& entry : interfaces) names += " " + entry.first;
    throw std::invalid_argument("no network interface named '" + interface +
                                "' is up with an IPv4 address; these are:" + names);
  }
  const std::string general =
      "<General><Interfaces><NetworkInterface name='" + interface + "'/></Interfaces>";
  if (!interfaces.at(interface)) return general + "</General>";
  return general +
         "<AllowMulticast>false</AllowMulticast></General>"
         "<Discovery><ParticipantIndex>auto</ParticipantIndex>"
         "<Peers><Peer address='127.0.0.1'/></Peers></Discovery>";
}

}  // namespace

std::string loopback_interface() {
  for (const auto& [name, is_loopback] : usable_interfaces())
    if (is_loopback) return name;
  return "lo";
}

Bus::Bus(const std::string& interface, dds_domainid_t domain)
    : domain_(checked(dds_create_domain(domain, configuration(interface).c_str()),
                      "start on " + interface)),
      participant_(checked(dds_create_participant(domain, nullptr, nullptr), "join the domain")) {}

Bus::~Bus() { dds_delete(domain_); }

// DDS's defaults are those of Unitree's SDK: only the latest message is kept, a writer offers to
// send it again, and a reader does not ask for that.

dds_entity_t Bus::add_reader(const char* topic, const dds_topic_descriptor_t* type) const {
  const std::unique_ptr<dds_qos_t, void (*)(dds_qos_t*)> qos(dds_create_qos(), dds_delete_qos);
  dds_qset_ignorelocal(qos.get(), DDS_IGNORELOCAL_PARTICIPANT);
  const dds_entity_t handle = dds_create_topic(participant_, type, topic, nullptr, nullptr);
  return checked(dds_create_reader(participant_, handle, qos.get(), nullptr),
                 std::string("read ") + topic);
}

dds_entity_t Bus::add_writer(const char* topic, const dds_topic_descriptor_t* type) const {
  const dds_entity_t handle = dds_create_topic(participant_, type, topic, nullptr, nullptr);
  return checked(dds_create_writer(participant_, handle, nullptr, nullptr),
                 std::string("write ") + topic);
}

dds_entity_t Bus::add_waitset(dds_entity_t reader) const {
  const dds_entity_t waitset = checked(dds_create_waitset(participant_), "wait");
  checked(dds_waitset_attach(waitset, dds_create_readcondition(reader, DDS_ANY_STATE), 0), "wait");
  return waitset;
}

}  // namespace abreast::unitree
