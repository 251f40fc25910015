<!-- Every kind of actuator and force limit, on an arm with a side branch. -->
<mujoco>
  <default>
    <geom type="capsule" size="0.03" fromto="0 0 0 0.25 0 0" contype="0" conaffinity="0"/>
    <joint damping="0.2" armature="0.02" range="-70 70"/>
  </default>
  <worldbody>
    <body name="upper" pos="0 0 1" euler="10 20 30" gravcomp="1">
      <joint name="shoulder" axis="0 1 0" actuatorfrcrange="-6 4" actuatorgravcomp="true"/>
      <joint name="lift" type="slide" axis="1 0 1" range="-0.1 0.1" stiffness="30" springref="0.03"/>
      <geom/>
      <body name="lower" pos="0.25 0 0" gravcomp="0.5">
        <joint name="elbow" axis="0 1 1" pos="0.02 0 0" ref="15" frictionloss="0.3" margin="0.05"/>
        <geom/>
        <body name="hand" pos="0.25 0 0">
          <joint name="wrist" axis="1 0 0" solreflimit="-2000 -50" solimplimit="0.5 0.99 0.1 0.3 3"/>
          <geom fromto="0 0 0 0 0.1 0"/>
          <body name="tool" pos="0 0.1 0" gravcomp="2"><geom fromto="0 0 0 0 0 0.05"/></body>
        </body>
      </body>
      <body name="branch" pos="0.1 0 0" euler="0 0 90">
        <joint name="side" axis="0 0 -1" range="-2 2" margin="0.05"/>
        <geom/>
      </body>
    </body>
  </worldbody>
  <tendon>
    <fixed name="along" stiffness="2" damping="0.3" springlength="-0.1 0.2" actuatorfrcrange="-1 1.5">
      <joint joint="shoulder" coef="0.5"/>
      <joint joint="wrist" coef="-1"/>
    </fixed>
    <fixed name="across" damping="0.2" range="-0.4 0.3" margin="0.02" frictionloss="0.1">
      <joint joint="elbow" coef="1"/>
      <joint joint="side" coef="0.7"/>
    </fixed>
  </tendon>
  <actuator>
    <position name="servo" joint="shoulder" kp="20" kv="2" ctrlrange="-2 2"/>
    <velocity name="speed" joint="lift" kv="15" forcerange="-8 8" gear="2"/>
    <general name="affine" joint="elbow" gaintype="affine" gainprm="3 0.5 -0.2" biastype="affine"
             biasprm="0.2 -1 -0.3" ctrlrange="-1 1"/>
    <motor joint="wrist" gear="1.5" ctrlrange="-1 1"/>
    <damper joint="side" kv="0.5" ctrlrange="0 2"/>
    <position name="pull" tendon="along" kp="3" kv="0.2" gear="1.5" forcerange="-1.2 1.2"/>
    <motor tendon="along" ctrlrange="-1 1"/>
    <position tendon="across" kp="4" kv="0.1"/>
  </actuator>
  <sensor>
    <jointpos joint="elbow"/>
    <jointvel joint="lift" cutoff="0.2"/>
    <tendonpos tendon="along"/>
    <tendonvel tendon="across"/>
    <actuatorpos actuator="pull"/>
    <actuatorvel actuator="speed"/>
    <actuatorfrc actuator="pull"/>
    <actuatorfrc actuator="affine"/>
    <jointactuatorfrc joint="shoulder"/>
    <tendonactuatorfrc tendon="along"/>
    <jointlimitpos joint="elbow"/>
    <jointlimitvel joint="wrist"/>
    <jointlimitfrc joint="wrist"/>
    <jointlimitfrc joint="side"/>
    <clock/>
  </sensor>
</mujoco>
