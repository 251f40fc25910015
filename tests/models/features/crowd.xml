<!-- Two combs that mesh, so that there are more contact rows between moving links than joints. -->
<mujoco>
  <default><geom type="capsule" size="0.02" condim="4"/></default>
  <worldbody>
    <body>
      <joint name="rock" axis="1 1 0" stiffness="30" damping="1"/>
      <geom fromto="-0.1 -0.2 0 -0.1 0.2 0"/>
      <geom fromto="0 -0.2 0 0 0.2 0"/>
      <geom fromto="0.1 -0.2 0 0.1 0.2 0"/>
    </body>
    <body pos="0 0 0.04">
      <freejoint/>
      <geom fromto="-0.2 -0.1 0 0.2 -0.1 0"/>
      <geom fromto="-0.2 0 0 0.2 0 0"/>
      <geom fromto="-0.2 0.1 0 0.2 0.1 0"/>
    </body>
  </worldbody>
  <actuator><motor joint="rock" gear="4" ctrlrange="-1 1"/></actuator>
</mujoco>
