// The most that a model may hold. docs/robot-files.md states the same figures.
#pragma once

#include <cstddef>

namespace abreast::limits {

constexpr std::size_t kMebibyte = std::size_t{1024} * 1024;

constexpr std::size_t kXmlBytes = 64 * kMebibyte;  // a file with all that it includes
constexpr std::size_t kXmlElements = 200'000;      // likewise
constexpr std::size_t kAttributes = 1'000;         // of one element
constexpr std::size_t kDepth = 400;                // of elements
constexpr std::size_t kLinkDepth = 390;            // of URDF links, which become nested elements
constexpr std::size_t kIncludes = 1'000;           // and likewise attachments and replications
constexpr std::size_t kAttachDepth = 16;
constexpr std::size_t kPathBytes = 1'024;
constexpr std::size_t kDefaults = 64;         // <default> entries that apply to one element
constexpr std::size_t kDefaultBytes = 1'000;  // of one value among them

constexpr std::size_t kAssetBytes = 128 * kMebibyte;  // one mesh or height field
constexpr std::size_t kTotalBytes = 512 * kMebibyte;  // all files read
constexpr std::size_t kMeshFaces = 1'000'000;         // of one mesh, and likewise its vertices
constexpr std::size_t kTotalMeshFaces = 5'000'000;
constexpr std::size_t kHeights = std::size_t{4096} * 4096;  // of all height fields

constexpr std::size_t kBodies = 5'000;
constexpr std::size_t kDofs = 2'000;
constexpr std::size_t kGeoms = 20'000;
constexpr std::size_t kPairs = 500'000;
constexpr std::size_t kElements = 10'000;  // each of tendons, actuators, equalities and sensors
constexpr std::size_t kSensorData = 1'000'000;
constexpr std::size_t kKeyframes = 1'000;
constexpr int kNoslipIterations = 1'000;

// Of any number. Products of a few such numbers stay finite.
constexpr double kMagnitude = 1e30;

}  // namespace abreast::limits
