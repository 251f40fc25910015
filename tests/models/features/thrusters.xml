<!-- Actuators on sites: a flier's rotors, and servos that steer its arm's tip from other frames. -->
<mujoco>
  <default>
    <geom type="capsule" size="0.03" fromto="0 0 0 0.05 0 -0.2" contype="0" conaffinity="0"/>
    <joint damping="0.05" armature="0.01"/>
  </default>
  <worldbody>
    <site name="beacon" pos="0.1 0 0.8" euler="10 20 30"/>
    <body pos="0 0 1" euler="5 0 20">
      <freejoint/>
      <geom type="box" size="0.1" fromto="-0.15 0 0 0.15 0 0" mass="1"/>
      <site name="rotor" pos="0.15 0.1 0" euler="0 10 0"/>
      <site name="base" pos="0 0 -0.1" euler="0 30 40"/>
      <body pos="0 0 -0.1">
        <joint type="ball"/>
        <geom/>
        <body pos="0.05 0 -0.2">
          <joint axis="0 1 0"/>
          <geom/>
          <site name="tip" pos="0.05 0 -0.2" euler="20 0 50"/>
        </body>
      </body>
    </body>
  </worldbody>
  <actuator>
    <motor site="rotor" gear="0 0 5 0 0 0.3" ctrlrange="-1 1"/>
    <velocity site="rotor" gear="1 0 0 0 0.2 0" kv="2" ctrlrange="-1 1"/>
    <position name="slide" site="tip" refsite="base" gear="0 1 0.5 0 0 0" kp="20" dampratio="0.4"
              ctrlrange="-0.3 0.3"/>
    <position name="turn" site="tip" refsite="base" gear="0 0 0 0.6 0 1" kp="0.5" kv="0.02"
              ctrlrange="-12 12"/>
    <position site="tip" refsite="beacon" gear="0 0 0 0 1 0" kp="0.3" timeconst="0.01"
              ctrlrange="-12 12"/>
    <intvelocity site="tip" refsite="beacon" gear="1 0 0 0.1 0 0" kp="10" actrange="-0.1 0.1"
                 ctrlrange="-2 2"/>
  </actuator>
  <sensor>
    <actuatorpos actuator="slide"/><actuatorvel actuator="slide"/>
    <actuatorpos actuator="turn"/><actuatorfrc actuator="turn"/>
  </sensor>
</mujoco>
