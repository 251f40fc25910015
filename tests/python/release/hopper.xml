<!-- A leg with the joints that the Hopper task needs, so that no pickle holds Gymnasium's file. -->
<mujoco>
  <option timestep="0.002"/>
  <default>
    <geom type="capsule" size="0.04" conaffinity="0"/>
    <joint axis="0 1 0"/>
    <motor ctrlrange="-1 1" gear="20"/>
  </default>
  <worldbody>
    <geom type="plane" size="5 5 1" conaffinity="1"/>
    <body name="torso" pos="0 0 1">
      <joint name="x" type="slide" axis="1 0 0"/>
      <joint name="z" type="slide" axis="0 0 1" ref="1"/>
      <joint name="pitch"/>
      <geom fromto="0 0 0.2 0 0 -0.2"/>
      <body pos="0 0 -0.2">
        <joint name="hip" armature="0.5" damping="1"/>
        <geom fromto="0 0 0 0 0 -0.4"/>
        <body pos="0 0 -0.4">
          <joint name="knee" armature="0.5" damping="1"/>
          <geom fromto="0 0 0 0 0 -0.35"/>
          <body pos="0 0 -0.35">
            <joint name="ankle" armature="0.5" damping="1"/>
            <geom fromto="-0.1 0 0 0.2 0 0"/>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
  <actuator><motor joint="hip"/><motor joint="knee"/><motor joint="ankle"/></actuator>
  <sensor><jointpos joint="knee"/></sensor>
</mujoco>
