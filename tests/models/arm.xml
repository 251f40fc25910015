<mujoco model="arm">
  <compiler angle="radian"/>
  <option timestep="0.004" integrator="implicitfast"/>
  <default>
    <joint damping="0.2" armature="0.02"/>
    <geom type="capsule" size="0.025" contype="0" conaffinity="0"/>
    <position kp="40" kv="3" inheritrange="1"/>
  </default>
  <worldbody>
    <light pos="0 0 2"/>
    <body name="turret" pos="0 0 0.05">
      <joint name="turn" axis="0 0 1" range="-1.5 1.5"/>
      <geom fromto="0 0 0 0 0 0.15"/>
      <body name="upper_arm" pos="0 0 0.15" euler="0 0.2 0">
        <joint name="shoulder" axis="0 1 0" range="-1.5 1"/>
        <geom fromto="0 0 0 0.3 0 0"/>
        <body name="forearm" pos="0.3 0 0">
          <joint name="elbow" axis="0 1 0" range="-0.5 2.5"/>
          <geom fromto="0 0 0 0.3 0 0"/>
          <site name="tip" pos="0.3 0 0" euler="0.3 0.1 -0.4"/>
        </body>
      </body>
    </body>
  </worldbody>
  <actuator>
    <position name="turn" joint="turn"/>
    <position name="shoulder" joint="shoulder"/>
    <position name="elbow" joint="elbow"/>
  </actuator>
  <sensor>
    <gyro name="gyro" site="tip"/>
    <accelerometer name="accelerometer" site="tip"/>
    <framequat name="attitude" objtype="site" objname="tip"/>
  </sensor>
</mujoco>
