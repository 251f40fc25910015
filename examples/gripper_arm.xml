<!-- An arm of five joints, with two fingers that one motor moves. -->
<mujoco model="gripper arm">
  <compiler angle="radian"/>
  <default>
    <joint axis="0 1 0" range="-2.5 2.5" armature="0.03" damping="0.5"/>
    <geom type="capsule" size="0.03" density="600" rgba="0.85 0.86 0.88 1"/>
    <motor ctrlrange="-30 30"/>
    <default class="finger">
      <joint type="slide" range="0 0.04" armature="0.1" damping="2"/>
      <geom type="box" size="0.01 0.005 0.02" pos="0 0.005 0.025" rgba="0.2 0.22 0.25 1"/>
    </default>
  </default>
  <worldbody>
    <body name="base">
      <geom type="cylinder" size="0.07 0.04" pos="0 0 0.04" rgba="0.2 0.22 0.25 1"/>
      <body name="column" pos="0 0 0.12">
        <joint name="turn" axis="0 0 1"/>
        <geom size="0.04" fromto="0 0 0 0 0 0.1"/>
        <body name="upper_arm" pos="0 0 0.1">
          <joint name="shoulder" range="-1.8 1.8"/>
          <geom fromto="0 0 0 0 0 0.33" rgba="0.2 0.45 0.75 1"/>
          <body name="forearm" pos="0 0 0.33">
            <joint name="elbow" range="0 2.7"/>
            <geom size="0.026" fromto="0 0 0 0 0 0.3"/>
            <body name="wrist" pos="0 0 0.3">
              <joint name="pitch"/>
              <geom size="0.024" fromto="0 0 0 0 0 0.04" rgba="0.2 0.45 0.75 1"/>
              <body name="hand" pos="0 0 0.06">
                <joint name="roll" axis="0 0 1"/>
                <geom type="box" size="0.018 0.055 0.012" pos="0 0 0.012"/>
                <body name="left_finger" pos="0 0 0.03" childclass="finger">
                  <joint name="left_finger"/>
                  <geom/>
                </body>
                <body name="right_finger" pos="0 0 0.03" quat="0 0 0 1" childclass="finger">
                  <joint name="right_finger"/>
                  <geom/>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
  <equality><joint joint1="left_finger" joint2="right_finger" solref="0.01 1"/></equality>
  <actuator>
    <motor joint="turn"/>
    <motor joint="shoulder"/>
    <motor joint="elbow"/>
    <motor joint="pitch" ctrlrange="-10 10"/>
    <motor joint="roll" ctrlrange="-10 10"/>
    <motor joint="left_finger"/>
  </actuator>
</mujoco>
