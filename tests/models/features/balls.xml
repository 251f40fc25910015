<!-- Ball joints with limits, springs, friction and motors, under a free body; and a lone tumbler. -->
<mujoco>
  <default>
    <geom type="capsule" size="0.04" fromto="0 0 0 0.1 0.05 -0.25" contype="0" conaffinity="0"/>
  </default>
  <worldbody>
    <body name="base" pos="0.3 0 1" euler="20 0 40">
      <joint name="free" type="free" damping="0.5" armature="0.01" stiffness="40" frictionloss="0.1"/>
      <geom type="box" size="0.05 0.1 0.2"/>
      <body name="first" pos="0 0.1 0" euler="0 30 0">
        <joint name="first" type="ball" range="0 30" margin="0.02" damping="0.05" pos="0 0 0.03"/>
        <geom/>
        <body name="second" pos="0.1 0.05 -0.25">
          <joint name="reach" type="slide" axis="0 0 1" range="-0.05 0.05"/>
          <joint name="second" type="ball" stiffness="1" frictionloss="0.05" armature="0.005"/>
          <geom/>
        </body>
      </body>
    </body>
    <body name="tumbler" pos="-1 0 1">
      <freejoint name="tumbler"/>
      <inertial pos="0.02 0.01 -0.03" quat="1 2 3 4" mass="1" diaginertia="0.01 0.02 0.025"/>
    </body>
  </worldbody>
  <actuator>
    <motor joint="first" gear="3 1 -2" ctrlrange="-1 1"/>
    <velocity joint="second" gear="0 1 1" kv="0.1" ctrlrange="-9 9"/>
    <motor joint="tumbler" gear="1 0 2 0.5 0.3 1" ctrlrange="-2 2"/>
  </actuator>
  <sensor>
    <ballquat joint="first"/>
    <ballangvel joint="second"/>
    <jointlimitpos joint="first"/>
    <jointlimitvel joint="first"/>
    <jointlimitfrc joint="first"/>
  </sensor>
</mujoco>
