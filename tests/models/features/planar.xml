<!-- Two robots that keep to the y-z plane, with a fork, slanted slides and a tie between them. -->
<mujoco>
  <default>
    <geom type="capsule" size="0.04"/>
    <joint axis="1 0 0" damping="0.1" armature="0.01"/>
  </default>
  <worldbody>
    <geom type="plane" size="2 2 1" euler="5 8 0"/>
    <body pos="0 0 0.55">
      <joint type="slide" axis="0 1 0.3"/>
      <joint type="slide" axis="0 0 1"/>
      <joint pos="0 0.02 0"/>
      <geom fromto="0 -0.2 0 0 0.2 0"/>
      <body pos="0.02 0.2 0" euler="20 0 0">
        <joint name="front" axis="-1 0 0" range="-60 60"/>
        <geom fromto="0 0 0 0.03 0.05 -0.25"/>
        <body pos="0 0.05 -0.25">
          <joint name="spring" type="slide" axis="0 0.2 1" stiffness="800" range="-0.1 0.1"/>
          <geom fromto="0 0 0 0.03 0.05 -0.25"/>
        </body>
      </body>
      <body pos="0 -0.2 0"><joint name="back" range="-60 60"/><geom fromto="0 0 0 0.03 0.05 -0.25"/></body>
    </body>
    <body pos="0 0.3 0.7"><joint name="flap"/><geom fromto="0 0 0 0.03 0.05 -0.25"/></body>
  </worldbody>
  <equality><joint joint1="flap" joint2="back" polycoef="0 -0.5 0 0 0" solref="0.1 1"/></equality>
  <actuator>
    <motor joint="front" gear="20" ctrlrange="-1 1"/>
    <motor joint="back" gear="20" ctrlrange="-1 1"/>
  </actuator>
</mujoco>
