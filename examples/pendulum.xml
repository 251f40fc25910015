<!-- Holding the rod level takes 4.9 N m, and the motor has 2. -->
<mujoco model="pendulum">
  <option timestep="0.01"/>
  <worldbody>
    <body name="rod" pos="0 0 1.2">
      <joint name="pivot" axis="0 1 0" damping="0.02"/>
      <geom type="capsule" fromto="0 0 0 0 0 1" size="0.03" mass="1"/>
    </body>
  </worldbody>
  <actuator>
    <motor name="motor" joint="pivot" gear="2" ctrlrange="-1 1"/>
  </actuator>
</mujoco>
