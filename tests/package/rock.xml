<mujoco>
  <asset>
    <mesh name="rock" vertex="0 0 0  1 0 0  0 1 0  0 0 1"/>
  </asset>
  <worldbody>
    <geom type="plane" size="9 9 1"/>
    <body pos="0 0 0.05">
      <freejoint/>
      <geom type="mesh" mesh="rock"/>
    </body>
  </worldbody>
</mujoco>
