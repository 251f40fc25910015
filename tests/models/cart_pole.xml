<mujoco model="cart and pole">
  <compiler angle="radian"/>
  <option timestep="0.01"/>
  <worldbody>
    <geom type="plane" size="0 0 1" contype="0" conaffinity="0"/>
    <body name="cart" pos="0 0 0.1">
      <joint name="rail" type="slide" axis="1 0 0" range="-2 2"/>
      <geom type="box" size="0.2 0.1 0.05" mass="2" rgba="1 0 0 1"/>
      <body name="pole">
        <joint name="pivot" axis="0 1 0" damping="2"/>
        <geom type="capsule" fromto="0 0 0 0 0 0.7" size="0.03" mass="0.3" rgba="0 0 1 1"/>
      </body>
    </body>
  </worldbody>
  <actuator>
    <motor name="push" joint="rail" gear="10" ctrlrange="-1 1"/>
  </actuator>
</mujoco>
