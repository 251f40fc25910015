<!-- Spatial tendons that go around and through spheres and cylinders, over pulleys, and go slack. -->
<mujoco>
  <default>
    <geom contype="0" conaffinity="0"/>
    <joint damping="0.05" armature="0.01"/>
    <tendon stiffness="15" damping="0.5"/>
  </default>
  <worldbody>
    <site name="anchor" pos="-0.25 0.02 1.03"/>
    <site name="hook" pos="0.6 0 1.3"/>
    <site name="above" pos="0 0.01 1.2"/>
    <site name="below" pos="0.02 0 0.8"/>
    <geom name="ball" pos="0 0 1" size="0.06"/>
    <body pos="0 0 1">
      <joint name="shoulder" type="ball" range="0 50" stiffness="3"/>
      <geom type="capsule" size="0.02" fromto="0 0 0 0.3 0 0"/>
      <site name="upper" pos="0.15 0.01 0.02"/>
      <geom name="drum" type="cylinder" size="0.04 0.05" pos="0.3 0 0" euler="85 0 10"/>
      <site name="over_drum" pos="0.3 0 0.1"/>
      <geom name="bead" size="0.02" pos="0.22 0.01 0.08"/>
      <site name="in_bead" pos="0.22 0.01 0.085"/>
      <geom name="ring" type="cylinder" size="0.02 0.01" pos="0.25 0 -0.09" euler="80 0 0"/>
      <site name="in_ring" pos="0.25 0 -0.09"/>
      <body pos="0.3 0 0">
        <joint name="elbow" axis="0 1 0" range="-80 80"/>
        <joint name="reach" type="slide" axis="1 0 0" stiffness="100" springref="0.02"/>
        <geom type="capsule" size="0.02" fromto="0 0 0 0.25 0 0"/>
        <site name="lower" pos="0.15 0.03 0.01"/>
      </body>
    </body>
    <body pos="0.6 0.05 0.9">
      <freejoint/>
      <geom type="box" size="0.04 0.05 0.03"/>
      <site name="weight" pos="0.01 0 0.03"/>
    </body>
  </worldbody>
  <tendon>
    <spatial name="free_side"><site site="anchor"/><geom geom="ball"/><site site="upper"/></spatial>
    <spatial name="extensor" frictionloss="0.2">
      <site site="anchor"/><geom geom="ball" sidesite="above"/>
      <site site="upper"/><geom geom="drum" sidesite="over_drum"/><site site="lower"/>
    </spatial>
    <spatial name="flexor" springlength="0.3 0.5">
      <site site="anchor"/><geom geom="ball" sidesite="below"/><site site="lower"/>
    </spatial>
    <spatial name="threaded">
      <site site="upper"/><geom geom="bead" sidesite="in_bead"/><site site="lower"/>
      <geom geom="ring" sidesite="in_ring"/><site site="upper"/>
    </spatial>
    <spatial name="tackle" range="0 0.53" margin="0.01">
      <site site="upper"/><geom geom="drum"/><site site="lower"/>
      <pulley divisor="2"/><site site="lower"/><site site="weight"/>
      <pulley divisor="3"/><site site="hook"/><site site="weight"/>
    </spatial>
    <spatial name="cable" springlength="0 0.39" stiffness="300" damping="6">
      <site site="hook"/><site site="weight"/>
    </spatial>
    <fixed name="reach"><joint joint="reach" coef="1"/></fixed>
  </tendon>
  <equality><tendon tendon1="reach" tendon2="threaded" polycoef="0 0.1 0.2 0 0" solref="0.1 1"/></equality>
  <actuator>
    <motor tendon="extensor" gear="40" ctrlrange="-1 0.5"/>
    <position tendon="flexor" gear="2" kp="20" dampratio="0.3" ctrlrange="1 1.8"/>
    <motor joint="elbow" ctrlrange="-1 1"/>
  </actuator>
  <sensor>
    <tendonpos tendon="free_side"/><tendonpos tendon="extensor"/><tendonpos tendon="threaded"/>
    <tendonvel tendon="tackle"/><tendonactuatorfrc tendon="extensor"/>
    <force site="upper"/><torque site="lower"/>
  </sensor>
</mujoco>
