<!-- Gives the task its qpos and qvel. The task has equations of its own, which ignore all else. -->
<mujoco model="mountain car">
  <option timestep="0.03333333333333333"/>
  <worldbody>
    <body name="car">
      <joint name="car" type="slide" axis="1 0 0"/>
      <geom size="0.05" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
</mujoco>
