// <sensor>.
#include <initializer_list>

#include "formats/mjcf/context.h"
#include "formats/mjcf/schema.h"
#include "formats/text.h"

namespace abreast {
namespace {

using enum ObjectType;

// The object that one of these attributes names, if any does.
Reference read_object(const Attributes& attributes,
                      std::initializer_list<std::pair<const char*, ObjectType>> choices) {
  Reference object;
  for (const auto& [name, type] : choices) {
    if (!attributes.has(name)) continue;
    if (object.type != kNone) attributes.fail(name, "this side of the contact is named already");
    object = {type, attributes.text(name)};
  }
  return object;
}

Reference read_frame(const Attributes& attributes, const char* type, const char* name) {
  constexpr std::array kTypes{kBody, kXBody, kGeom, kSite, kCamera};
  attributes.require(type);
  return {kTypes[attributes.choice(type, "body xbody geom site camera", 0)],
          attributes.required_text(name)};
}

unsigned read_contact_data(const Attributes& attributes) {
  constexpr std::string_view kFields = "found force torque dist pos normal tangent";
  const std::string text = attributes.text("data", "found");
  std::string_view rest = text;
  unsigned bits = 0;
  for (auto word = take_word(rest); !word.empty(); word = take_word(rest)) {
    if (word == "linvel" || word == "angvel") attributes.refuse("data", "velocities of contacts");
    const int index = word_index(kFields, word);
    const unsigned bit = index < 0 ? 0 : 1U << static_cast<unsigned>(index);
    if (bit <= bits) {
      attributes.fail("data", "must be some of these, in this order: " + std::string(kFields));
    }
    bits |= bit;
  }
  return bits == 0 ? kContactFound : bits;
}

void read_contact_sensor(const Attributes& attributes, SensorSpec& sensor) {
  sensor.objects = {
      read_object(attributes,
                  {{"geom1", kGeom}, {"body1", kBody}, {"subtree1", kXBody}, {"site", kSite}}),
      read_object(attributes, {{"geom2", kGeom}, {"body2", kBody}, {"subtree2", kXBody}})};
  sensor.contact_data = read_contact_data(attributes);
  sensor.contact_reduce =
      static_cast<ContactReduce>(attributes.choice("reduce", "none mindist maxforce netforce", 0));
  sensor.contact_count = attributes.integer("num", 1);
  if (sensor.contact_count < 1) attributes.fail("num", "must be positive");
}

SensorSpec read_sensor(const Attributes& attributes) {
  const std::string& tag = attributes.element().name;
  SensorSpec sensor;
  sensor.source = attributes.source();
  sensor.name = attributes.text("name");
  sensor.type = static_cast<SensorType>(word_index(kSensorTags, tag));
  sensor.cutoff = attributes.non_negative("cutoff", 0);
  attributes.refuse_unless_zero("delay", "delays in a robot file");
  attributes.refuse_unless_zero("interval", "sampling intervals in a robot file");
  if (tag == "rangefinder") {
    if (attributes.has("camera")) attributes.refuse("camera", "a rangefinder on a camera");
    if (attributes.text("data", "dist") != "dist")
      attributes.refuse("data", "a rangefinder that gives more than the distance");
  }
  if (tag == "contact") {
    read_contact_sensor(attributes, sensor);
  } else if (tag.starts_with("frame")) {
    sensor.objects[0] = read_frame(attributes, "objtype", "objname");
    if (attributes.has("reftype") || attributes.has("refname")) {
      sensor.objects[1] = read_frame(attributes, "reftype", "refname");
    }
  } else if (tag != "clock") {
    // The schema allows each kind of sensor just one of these.
    sensor.objects[0] = read_object(attributes, {{"site", kSite},
                                                 {"joint", kJoint},
                                                 {"tendon", kTendon},
                                                 {"actuator", kActuator},
                                                 {"body", kBody}});
    if (sensor.objects[0].type == kNone) sensor.source.fail("name the element that it measures");
  }
  return sensor;
}

}  // namespace

void read_sensors(const MjcfContext& context, Description& description) {
  for (const XmlElement* element : context.entries("sensor")) {
    description.sensors.push_back(read_sensor(Attributes(*element)));
  }
}

}  // namespace abreast
