// The kinds of a model's elements. Plain enums, so that kernels may include this header.
#pragma once

namespace abreast {

// JointType and GeomType are numbered as in MuJoCo, which orders the geoms of a contact by type.
enum class JointType { kFree, kBall, kSlide, kHinge };
enum class GeomType { kPlane, kHeightField, kSphere, kCapsule, kEllipsoid, kCylinder, kBox, kMesh };

enum class Integrator { kEuler, kRk4, kImplicitFast };
enum class Cone { kPyramidal, kElliptic };
enum class FrictionMix { kMax, kGeometric, kMin };
// How an actuator's activation follows its control. Numbered as in MuJoCo.
enum class Dynamics { kNone, kIntegrator, kFilter, kFilterExact, kMuscle };
enum class EqualityType { kConnect, kWeld, kJoint, kTendon };

// kBody is a body's inertial frame and kXBody its own frame, as MuJoCo's sensors tell them apart.
enum class ObjectType { kNone, kBody, kXBody, kJoint, kGeom, kSite, kCamera, kTendon, kActuator };

enum class SensorType {
  kTouch,
  kAccelerometer,
  kVelocimeter,
  kGyro,
  kForce,
  kTorque,
  kMagnetometer,
  kJointPos,
  kJointVel,
  kTendonPos,
  kTendonVel,
  kActuatorPos,
  kActuatorVel,
  kActuatorFrc,
  kJointActuatorFrc,
  kTendonActuatorFrc,
  kBallQuat,
  kBallAngVel,
  kJointLimitPos,
  kJointLimitVel,
  kJointLimitFrc,
  kFramePos,
  kFrameQuat,
  kFrameXAxis,
  kFrameYAxis,
  kFrameZAxis,
  kFrameLinVel,
  kFrameAngVel,
  kFrameLinAcc,
  kFrameAngAcc,
  kSubtreeCom,
  kSubtreeLinVel,
  kSubtreeAngMom,
  kContact,
  kClock,
  kRangefinder,
};

// What a contact sensor reports of each contact, as bits, in the order of its output.
enum ContactData : unsigned {
  kContactFound = 1U,
  kContactForce = 2U,
  kContactTorque = 4U,
  kContactDistance = 8U,
  kContactPosition = 16U,
  kContactNormal = 32U,
  kContactTangent = 64U,
};
enum class ContactReduce { kNone, kMinDistance, kMaxForce, kNetForce };

}  // namespace abreast
