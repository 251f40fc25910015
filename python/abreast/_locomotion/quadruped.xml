<!-- Abreast's own quadruped: 12 kg, with three motors in each leg. x is forward and z up.
     Its trunk, knees and feet meet the ground; its parts pass through each other. -->
<mujoco model="quadruped">
  <compiler angle="radian"/>
  <option timestep="0.004" integrator="implicitfast"/>

  <default>
    <joint axis="0 1 0" armature="0.01" damping="0.05"/>
    <geom contype="0" conaffinity="0" rgba="0.2 0.22 0.25 1"/>
    <position kp="35" kv="0.8" forcerange="-24 24"/>
    <default class="roll"><joint axis="1 0 0" range="-0.7 0.7"/></default>
    <default class="pitch"><joint range="-1 2.6"/></default>
    <default class="knee">
      <joint range="-2.6 -0.4"/>
      <position forcerange="-36 36"/>
    </default>
    <default class="motor"><geom type="cylinder" size="0.042" mass="0.6"/></default>
    <default class="pulley">
      <geom type="cylinder" size="0.038" fromto="0 -0.02 0 0 0.02 0" mass="0.5"/>
    </default>
    <default class="thigh">
      <geom type="capsule" size="0.019" fromto="0 0 0 0 0 -0.2" mass="0.35" contype="1"
            rgba="0.95 0.55 0.15 1"/>
    </default>
    <default class="shin">
      <geom type="capsule" size="0.011" fromto="0 0 0 0 0 -0.19" mass="0.15"/>
    </default>
    <default class="foot">
      <geom type="sphere" size="0.022" pos="0 0 -0.2" mass="0.05" contype="1"/>
    </default>
  </default>

  <asset>
    <texture name="tiles" type="2d" builtin="checker" width="64" height="64"
             rgb1="0.72 0.74 0.77" rgb2="0.62 0.64 0.68"/>
    <material name="tiles" texture="tiles" texuniform="true"/>
  </asset>

  <worldbody>
    <light type="directional" pos="0 0 3" dir="0.3 0.2 -1"/>
    <geom name="floor" type="plane" size="0 0 1" conaffinity="1" material="tiles" rgba="1 1 1 1"/>
    <body name="trunk" pos="0 0 0.43">
      <freejoint name="base"/>
      <site name="imu"/>
      <geom name="hull" type="box" size="0.22 0.065 0.05" mass="5.1" contype="1"
            rgba="0.95 0.55 0.15 1"/>
      <geom name="head" type="box" size="0.025 0.045 0.03" pos="0.245 0 0.015" mass="0.3"/>
      <body name="front_left_hip" pos="0.2 0.06 0">
        <joint name="front_left_roll" class="roll"/>
        <geom class="motor" fromto="0 0.01 0 0 0.05 0"/>
        <body name="front_left_thigh" pos="0 0.075 0">
          <joint name="front_left_pitch" class="pitch"/>
          <geom class="pulley"/>
          <geom class="thigh"/>
          <body name="front_left_shin" pos="0 0 -0.2">
            <joint name="front_left_knee" class="knee"/>
            <geom class="shin"/>
            <geom name="front_left_foot" class="foot"/>
          </body>
        </body>
      </body>
      <body name="front_right_hip" pos="0.2 -0.06 0">
        <joint name="front_right_roll" class="roll"/>
        <geom class="motor" fromto="0 -0.01 0 0 -0.05 0"/>
        <body name="front_right_thigh" pos="0 -0.075 0">
          <joint name="front_right_pitch" class="pitch"/>
          <geom class="pulley"/>
          <geom class="thigh"/>
          <body name="front_right_shin" pos="0 0 -0.2">
            <joint name="front_right_knee" class="knee"/>
            <geom class="shin"/>
            <geom name="front_right_foot" class="foot"/>
          </body>
        </body>
      </body>
      <body name="hind_left_hip" pos="-0.2 0.06 0">
        <joint name="hind_left_roll" class="roll"/>
        <geom class="motor" fromto="0 0.01 0 0 0.05 0"/>
        <body name="hind_left_thigh" pos="0 0.075 0">
          <joint name="hind_left_pitch" class="pitch"/>
          <geom class="pulley"/>
          <geom class="thigh"/>
          <body name="hind_left_shin" pos="0 0 -0.2">
            <joint name="hind_left_knee" class="knee"/>
            <geom class="shin"/>
            <geom name="hind_left_foot" class="foot"/>
          </body>
        </body>
      </body>
      <body name="hind_right_hip" pos="-0.2 -0.06 0">
        <joint name="hind_right_roll" class="roll"/>
        <geom class="motor" fromto="0 -0.01 0 0 -0.05 0"/>
        <body name="hind_right_thigh" pos="0 -0.075 0">
          <joint name="hind_right_pitch" class="pitch"/>
          <geom class="pulley"/>
          <geom class="thigh"/>
          <body name="hind_right_shin" pos="0 0 -0.2">
            <joint name="hind_right_knee" class="knee"/>
            <geom class="shin"/>
            <geom name="hind_right_foot" class="foot"/>
          </body>
        </body>
      </body>
    </body>
  </worldbody>

  <actuator>
    <position name="front_left_roll" joint="front_left_roll" class="roll"/>
    <position name="front_left_pitch" joint="front_left_pitch" class="pitch"/>
    <position name="front_left_knee" joint="front_left_knee" class="knee"/>
    <position name="front_right_roll" joint="front_right_roll" class="roll"/>
    <position name="front_right_pitch" joint="front_right_pitch" class="pitch"/>
    <position name="front_right_knee" joint="front_right_knee" class="knee"/>
    <position name="hind_left_roll" joint="hind_left_roll" class="roll"/>
    <position name="hind_left_pitch" joint="hind_left_pitch" class="pitch"/>
    <position name="hind_left_knee" joint="hind_left_knee" class="knee"/>
    <position name="hind_right_roll" joint="hind_right_roll" class="roll"/>
    <position name="hind_right_pitch" joint="hind_right_pitch" class="pitch"/>
    <position name="hind_right_knee" joint="hind_right_knee" class="knee"/>
  </actuator>

  <keyframe>
    <key name="standing" qpos="0 0 0.315 1 0 0 0  0 0.75 -1.5  0 0.75 -1.5  0 0.75 -1.5  0 0.75 -1.5"
         ctrl="0 0.75 -1.5  0 0.75 -1.5  0 0.75 -1.5  0 0.75 -1.5"/>
  </keyframe>
</mujoco>
