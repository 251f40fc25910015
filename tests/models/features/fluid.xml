<!-- A swimmer in a thick, flowing medium, with a fin welded on. -->
<mujoco>
  <option density="800" viscosity="0.5" wind="0.5 -0.2 0.1" gravity="0 0 -1" timestep="0.004"/>
  <default><geom contype="0" conaffinity="0"/></default>
  <worldbody>
    <body>
      <freejoint/>
      <geom type="ellipsoid" size="0.2 0.05 0.1" euler="10 20 0"/>
      <body pos="0 0 0.15"><geom type="box" size="0.05 0.01 0.05"/></body>
      <body pos="-0.2 0 0">
        <joint name="tail" axis="0 0 1" range="-50 50"/>
        <geom type="box" size="0.1 0.02 0.06" pos="-0.1 0 0"/>
      </body>
    </body>
    <body pos="1 0 0"><freejoint name="leaf"/><geom type="box" size="0.1 0.05 0.02" pos="0.03 0 0"/></body>
  </worldbody>
  <actuator>
    <motor joint="tail" gear="5" ctrlrange="-1 1"/>
    <motor joint="leaf" gear="0 0 1 0.3 0.2 0.5" ctrlrange="-1 1"/>
  </actuator>
</mujoco>
