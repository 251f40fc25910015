<!-- Gives the task its qpos and qvel. The task has equations of its own, which ignore all else. -->
<mujoco model="cart and pole">
  <option timestep="0.02"/>
  <worldbody>
    <body name="cart">
      <joint name="cart" type="slide" axis="1 0 0"/>
      <geom type="box" size="0.2 0.1 0.1" mass="1" contype="0" conaffinity="0"/>
      <body name="pole">
        <joint name="pole" axis="0 1 0"/>
        <geom type="capsule" size="0.03" fromto="0 0 0 0 0 1" mass="0.1" contype="0" conaffinity="0"/>
      </body>
    </body>
  </worldbody>
</mujoco>
