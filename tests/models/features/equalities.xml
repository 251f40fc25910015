<!-- A closed chain, a mimic joint, tied tendons, and bodies welded to each other and to a mocap. -->
<mujoco>
  <default>
    <geom type="capsule" size="0.02" fromto="0 0 0 0 0 -0.3" contype="0" conaffinity="0"/>
    <joint axis="0 1 0" damping="0.02"/>
  </default>
  <worldbody>
    <body name="crank" pos="0 0 1">
      <joint name="crank"/>
      <geom/>
      <body name="coupler" pos="0 0 -0.3">
        <joint name="coupler" type="ball"/>
        <geom fromto="0 0 0 0.4 0 0"/>
        <site name="coupler" pos="0.1 0 0"/>
      </body>
    </body>
    <body name="rocker" pos="0.4 0 1"><joint name="rocker"/><geom/></body>
    <body pos="1 0 1"><joint name="mimic" ref="10"/><geom/></body>
    <body pos="1.5 0 1"><joint name="held" type="slide" axis="0 0 1"/><geom/></body>
    <body pos="2 0 1"><joint name="follower"/><geom/></body>
    <body name="handle" mocap="true" pos="0 1 1" euler="10 20 0">
      <site name="handle" euler="0 0 20"/>
      <body pos="0.2 0 0"><joint name="dangle"/><geom/></body>
    </body>
    <body name="carried" pos="0 1 0.95" euler="10 20 10">
      <freejoint/>
      <geom/>
      <site name="carried" pos="0 0 0.05" euler="0 0 10"/>
    </body>
    <body name="passenger" pos="0.1 1.1 0.7" euler="50 0 0">
      <freejoint name="passenger"/>
      <geom/>
      <site name="passenger"/>
    </body>
  </worldbody>
  <tendon>
    <fixed name="one"><joint joint="mimic" coef="1"/><joint joint="dangle" coef="0.5"/></fixed>
    <fixed name="other"><joint joint="follower" coef="-2"/></fixed>
  </tendon>
  <equality>
    <connect body1="coupler" body2="rocker" anchor="0.4 0 0" solimp="0.95 0.99 0.001"/>
    <joint joint1="mimic" joint2="crank" polycoef="0.02 -1 0.3 0.1 0.05"/>
    <joint joint1="held" polycoef="0.01 0 0 0 0" solref="0.05 0.7"/>
    <tendon tendon1="one" tendon2="other" polycoef="0 0.8 0.1 0 0"/>
    <weld site1="handle" site2="carried"/>
    <weld body1="passenger" body2="carried" anchor="0 0 -0.2" torquescale="0.3"/>
    <connect body1="passenger" anchor="0 0 0" active="false"/>
  </equality>
  <actuator>
    <motor joint="crank" gear="4" ctrlrange="-1 1"/>
    <motor joint="passenger" gear="0 5 0 3 2 1" ctrlrange="-3 3"/>
  </actuator>
  <sensor>
    <force site="coupler"/>
    <torque site="coupler"/>
    <force site="passenger"/>
    <torque site="passenger"/>
    <accelerometer site="handle"/>
  </sensor>
</mujoco>
